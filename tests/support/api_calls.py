"""Plain HTTP calls to a farm, as one key."""

import secrets

import httpx

from tests.support.script import numbered_pdf
from tests.support.servers import eventually


def fresh_pdf(pages=1):
    """Bytes that no earlier job has had, so that no result is reused."""
    return numbered_pdf(pages, f"Paper {secrets.token_hex(4)}")


def refusal(response):
    """The status and the code of a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def mineru_refusal(response):
    return response.status_code, response.json()["error"]["code"]


def answer(response):
    assert response.is_success, response.text
    return response.json()


class Caller(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120)

    def submit(self, pdf, filename="paper.pdf", idempotency_key=None, **options):
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return self.post("/v1/jobs", files={"file": (filename, pdf)}, data=options, headers=headers)

    def ended(self, accepted):
        assert accepted.status_code == 202, accepted.text
        return answer(self.get(f"/v1/jobs/{accepted.json()['id']}", params={"wait": 100}))

    def convert(self, pdf, **options):
        return self.ended(self.submit(pdf, **options))

    def job_ids(self, **query):
        return [job["id"] for job in answer(self.get("/v1/jobs", params=query))["jobs"]]

    def announce(self, content, **fields):
        body = {"filename": "paper.pdf", "bytes": len(content), "mime_type": "application/pdf"}
        return self.post("/v1/uploads", json=body | fields)

    def upload(self, content, **fields):
        """Through MinerU's API; gives the file's id."""
        upload = answer(self.announce(content, **fields))
        self.put(upload["upload_url"], content=content).raise_for_status()
        return answer(self.post(f"/v1/uploads/{upload['id']}/complete"))["file"]["id"]

    def start_parse(self, *sources, page_range=None, **fields):
        """A source is a file's id, or the whole object."""
        named = [{"type": "file_id", "file_id": s} if isinstance(s, str) else s for s in sources]
        files = [{"source": source, "page_range": page_range} for source in named]
        return self.post("/v1/parse/jobs", json={"files": files, **fields})

    def parsed(self, started):
        link = answer(started)["links"]["self"]
        eventually(lambda: answer(self.get(link))["finished_at"], what="the parse job to end")
        return answer(self.get(link))

    def parse(self, *sources, **fields):
        return self.parsed(self.start_parse(*sources, **fields))

    def output(self, file, output_format):
        reference = file["output_files"][output_format]
        content = self.get(f"/v1/files/{reference['file_id']}/content").raise_for_status().content
        assert len(content) == reference["bytes"]
        return content
