"""Records what later versions must stay true to, in tests/releases/<version>/.

    python scripts/record_release.py CHECKOUT

CHECKOUT holds the release, after `make test-programs`. What is recorded is never edited.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
PAGES = 6


def record_surface(path):
    tools = runpy.run_path(TESTS / "support/surface.py")
    surface = tools["shown_in"](Path.cwd(), tools["surface"]())
    lines = (f"{json.dumps(name)}: {json.dumps(surface[name])}" for name in sorted(surface))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_client(path):
    """The modules that the client loads. This must come before any other import of Pagefarm."""
    import pagefarm.client  # noqa: F401

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(name for name in sys.modules if name.startswith("pagefarm")):
            file = Path(sys.modules[name].__file__)
            depth = name.count(".") + (file.name == "__init__.py")
            archive.write(file, file.relative_to(file.parents[depth]))


def record_farm(path, scratch):
    """Jobs in each state, named for it. Then the farm is killed in the middle of a chunk."""
    from pagefarm import Client
    from tests.support.farm import Farm
    from tests.support.script import numbered_pdf
    from tests.support.servers import S3Server, eventually

    stored = runpy.run_path(TESTS / "support/stored_farm.py")
    s3 = S3Server(scratch / "s3")
    farm = Farm(scratch, s3, **stored["SETTINGS"])
    client = Client(farm.url, stored["OWNER_KEY"])

    def submit(name, **faults):
        farm.script.reset()
        for reader, by_page in faults.items():
            for page, fault in by_page.items():
                farm.script.set(page, fault, reader)
        document = numbered_pdf(PAGES, name)
        return client.submit(document, name=name, batch="old", ocr="always", idempotency_key=name)

    try:
        farm.start_api()
        farm.start_worker("worker")
        client.wait(submit("finished"))
        client.wait(submit("partial", scripted={2: "raise", 5: "raise"}, spare={5: "raise"}))
        job = submit("cancelled", scripted={3: "gate"})
        eventually(lambda: farm.script.reads(3))
        client.cancel(job)
        eventually(lambda: not any(key.startswith("open/") for key in farm.stored_keys()))
        eventually(lambda: client.workers()[0].slots[0].state == "idle")
        submit("half-read", scripted={3: "gate"})
        eventually(lambda: farm.script.reads(3))
        for process in farm.processes:
            process.kill()
        stored["save_farm"](farm, path)
    finally:
        farm.close()
        s3.kill()


def record():
    from pagefarm_core import __version__

    folder = TESTS / "releases" / __version__
    folder.mkdir(parents=True, exist_ok=True)
    record_client(folder / "client.zip")
    record_surface(folder / "surface.json")
    with tempfile.TemporaryDirectory() as scratch:
        record_farm(folder / "farm.zip", Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    checkout = Path(sys.argv[1]).resolve()
    variables = {
        "PATH": f"{os.environ['PATH']}{os.pathsep}{checkout / '.tools/bin'}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    code = f"import runpy; runpy.run_path({str(Path(__file__).resolve())!r})['record']()"
    command = [checkout / ".venv/bin/python", "-c", code]
    sys.exit(subprocess.run(command, cwd=checkout, env=variables).returncode)
