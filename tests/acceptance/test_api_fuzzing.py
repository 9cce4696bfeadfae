"""Generated requests to every route.

They can lead the farm nowhere else. It has no webhook secret, so it refuses each webhook before
looking up its host; all buckets are on the test's S3 server; and it fetches no `url` source.
"""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support.api_calls import Caller, answer, fresh_pdf, refusal

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(admin_keys="root")
    worker = farm.start_worker(queues="scripted,office,reduce", wait=False)
    farm.start_api()
    farm.await_worker(worker)
    farm.root = Caller(farm.url, "root")
    hooked = farm.root.submit(fresh_pdf(), webhook=f"{farm.url}/healthz")
    assert refusal(hooked) == (422, "webhooks_not_set_up")
    return farm


def real_values(farm):
    """Things that exist, so that some requests get past the look-up."""
    root, pdf = farm.root, fresh_pdf(3)
    parsed = root.parse(file_id := root.upload(pdf))
    farm.s3.put(source := f"{farm.prefix}/in/paper.pdf", pdf)
    return {
        "job_id": root.convert(pdf, batch="real")["id"],
        "parse_job_id": parsed["job_id"],
        "name": "real",
        "path": "document.md",
        "upload_id": answer(root.announce(b"x"))["id"],
        "file_id": parsed["files"][0]["output_files"]["markdown"]["file_id"],
        "body": {
            "file": pdf,
            "source": source,
            "output": f"{farm.prefix}/out",
            "files": [{"source": {"type": "file_id", "file_id": file_id}}],
        },
    }


def make_real(case, real):
    for name in case.path_parameters or {}:
        key = "parse_job_id" if "/parse/" in case.path else name
        case.path_parameters[name] = real.get(key, case.path_parameters[name])
    if isinstance(case.body, dict):
        case.body = {name: real["body"].get(name, value) for name, value in case.body.items()}


@pytest.mark.timeout(3000)
def test_no_generated_request_gets_a_server_error_or_an_undocumented_status(farm):
    schema = schemathesis.openapi.from_dict(answer(farm.http.get("/openapi.json")))
    operations = [found.ok() for found in schema.get_all_operations()]
    real, faults, statuses = real_values(farm), [], set()

    for operation in sorted(operations, key=lambda operation: operation.method.lower() == "delete"):
        cases = st.one_of([operation.as_strategy(mode) for mode in GenerationMode])

        @seed(1)
        @settings(
            max_examples=100,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.booleans())
        def send(case, with_real_values):
            if with_real_values:
                make_real(case, real)
            response = case.call(farm.url, headers=dict(farm.root.headers), allow_redirects=False)
            status = response.status_code
            statuses.add(status)
            listed = [*case.operation.definition.raw["responses"], "307", "404", "405"]
            if status >= 500 or str(status) not in listed:
                faults.append((status, case.as_curl_command(), response.text[:300]))

        send()

    assert faults == []
    assert {200, 202, 400, 404, 422} <= statuses
    assert "Traceback" not in farm.logs()
