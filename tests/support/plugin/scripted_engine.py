"""A plug-in that copies each page's text, and misbehaves as files in `$SCRIPTED_FOLDER` tell it.

`<reader>.<page>` holds crash, hang, raise, swell or gate (wait while the file is there).
`<reader>.<page>.text` replaces the page's text, and `<reader>.<page>.doubt` is a doubt's code.
`<reader>.seconds` is the time that a chunk takes, `<reader>.version` the engine's version, and
`<reader>.broken` fails the warm-up. Each read adds a line to `reads.log`.
"""

import json
import os
import signal
import time
from pathlib import Path

import pypdfium2

from pagefarm.plugin import Engine, EngineStatus, PageResult


def order(reader, subject):
    try:
        return Path(os.environ["SCRIPTED_FOLDER"], f"{reader}.{subject}").read_text()
    except FileNotFoundError:
        return ""


class ScriptedEngine(Engine):
    def warm_up(self):
        if order(self.name, "broken"):
            raise RuntimeError("the device is gone")

    def read(self, request):
        pages = [page.page for page in request.pages]
        entry = {"reader": self.name, "pages": pages, "pid": os.getpid(), "time": time.time()}
        with Path(os.environ["SCRIPTED_FOLDER"], "reads.log").open("a") as log:
            log.write(json.dumps(entry) + "\n")
        time.sleep(float(order(self.name, "seconds") or 0))
        document = pypdfium2.PdfDocument(request.pdf)
        try:
            return [self.read_page(*both) for both in zip(request.pages, document, strict=True)]
        finally:
            document.close()

    def read_page(self, planned, page):
        fault = order(self.name, planned.page)
        if fault == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if fault == "raise":
            raise ValueError("this page is odd")
        if fault == "swell":
            self.ballast = b"x" * 200_000_000
        while fault in ("hang", "gate") and order(self.name, planned.page):
            time.sleep(0.02)
        box = [0.1, 0.1, 0.5, 0.12]
        text = " ".join(page.get_textpage().get_text_bounded().split())
        text = order(self.name, f"{planned.page}.text") or text
        doubts = [{"code": code} for code in order(self.name, f"{planned.page}.doubt").split()]
        block = {"type": "text", "bbox": box, "content": [{"type": "text", "content": text}]}
        return PageResult(page=planned.page, route=planned.route, blocks=[block], doubts=doubts)

    def status(self):
        return EngineStatus(versions=self.versions(self.name, self.settings))

    @classmethod
    def versions(cls, name, settings):
        return {name: order(name, "version") or "1"}
