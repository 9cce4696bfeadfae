"""The faults that the soak brings on a running farm."""

import contextlib
import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

from pagefarm.client.transport import FarmError
from tests.support.farm import unusable
from tests.support.s3_relay import S3Relay
from tests.support.script import numbered_pdf
from tests.support.servers import eventually, free_port

LEASE = 3


class Faults:
    """Each public method is one fault."""

    def __init__(self, farm, client, gateway, relay, rng):
        self._client = client
        self._farm, self._gateway, self._relay, self._rng = farm, gateway, relay, rng
        self._workers = [self._start_worker(wait=True) for _ in range(3)]
        self.complaints = []

    def kill_worker(self):
        self._replace_worker().kill()

    def drain_worker(self):
        self._replace_worker().stop()

    def freeze_worker(self):
        worker = self._rng.choice(self._workers)
        worker.freeze()
        time.sleep(1.5 * LEASE)
        worker.resume()

    def kill_api(self):
        self._farm.api.kill()
        self._farm.api = start_api(self._farm)

    def restart_redis(self):
        self._farm.redis.kill()
        time.sleep(1)
        self._farm.redis.start()

    def wipe_redis(self):
        self._farm.redis.client.flushall()

    def delete_messages(self):
        self._farm.redis.client.delete("scripted", "reduce")

    def cut_off_store(self):
        self._gateway.close()
        time.sleep(2)
        self._gateway.open()

    def fill_redis(self):
        self._named("redis_full", self._farm.redis.full())

    def make_redis_read_only(self):
        self._named("redis_read_only", self._farm.redis.read_only())

    def fill_store(self):
        self._named("store_full", self._relay.rule("full", "PUT "))

    def break_api_disk(self):
        self._named("disk_error", unusable(self._farm.folder / "api-tmp"))

    def break_worker_disk(self):
        with unusable(self._rng.choice(self._workers).scratch):
            time.sleep(1.5 * LEASE)

    def revoke_worker_key(self):
        with self._rng.choice(self._workers).relay.rule("deny", ""):
            time.sleep(2 * LEASE)

    def trickle_downloads(self):
        with self._relay.rule("trickle", "GET .*/(chunks/|source-)"):
            time.sleep(2.5 * LEASE)

    def restore_old_snapshot(self):
        snapshot = self._farm.redis.snapshot()
        time.sleep(LEASE)
        self._farm.redis.restart_from(snapshot)

    def kill_api_in_rebuild(self):
        with self._relay.rule("slow", "GET .*/job.json"):
            self.wipe_redis()
            time.sleep(1)
            self.kill_api()

    def start_api_with_another_store(self):
        eventually(lambda: self._farm.redis.client.exists("pf:farm"))
        other = self._farm.s3.new_prefix()
        stray = self._farm.start("api", "--port", free_port(), store=other)
        eventually(lambda: not stray.alive, what="the API with another store to exit")
        if other not in stray.output:
            self.complaints.append("an API with another store didn't name it")

    def stop_api_while_clients_wait(self):
        job = self._submit("Unread", engine="spare")  # no worker has that engine
        url = f"{self._farm.url}/v1/jobs/{job.id}"
        with ThreadPoolExecutor() as pool:
            plain = pool.submit(httpx.get, url, params={"wait": 600}, timeout=600)
            patient = pool.submit(self._client.wait, job, timeout=600)
            time.sleep(1)
            self._farm.api.stop()
            self._farm.api = start_api(self._farm)
            self._client.cancel(job)
        if (answer := plain.exception() or plain.result().status_code) not in (200, 503):
            self.complaints.append(f"a wait got {answer!r} from an API that was stopping")
        if patient.exception():
            self.complaints.append(f"Client.wait didn't outlast a restart: {patient.exception()}")
        self._delete(job)

    def freeze_worker_as_it_publishes(self):
        output = self._new_output()
        first = self._finished("First", output=output, formats="passages")
        request = self._rng.choice([r"document\.md", r"a\.pdf/document\.md$", r"a\.pdf/manifest"])
        with self._holding(f"PUT .*/{request}") as held_worker:
            stale = self._submit("Stale", output=output)
            worker = held_worker()
            worker.freeze()
            newer = self._finished("Newer", output=output, formats="passages")
            self._client.wait(stale, timeout=600)
            before = self._files(output)
            worker.resume()
        time.sleep(LEASE)
        if self._files(output) != before or b"Newer" not in before["document.md"]:
            self.complaints.append(f"a frozen worker changed the newer result at {output}")
        self._delete(first, stale, newer)

    def cancel_while_adding_a_format(self):
        self._delete(self._end_while_adding_a_format(self._client.cancel))

    def delete_while_adding_a_format(self):
        self._end_while_adding_a_format(self._delete)

    def take_text_out_of_a_source(self):
        output = self._new_output()
        versions = [("Secret", {}), ("Secret", {"pages": "1"}), ("Public", {})]
        jobs = [self._finished(label, output=output, **options) for label, options in versions]
        if left := [key for key, data in self._files(output).items() if b"Secret" in data]:
            self.complaints.append(f"text that was taken out stayed in {left}")
        self._delete(*jobs)

    def _end_while_adding_a_format(self, end):
        output = self._new_output()
        job = self._finished("Whole", output=output)
        request = self._rng.choice([r"passages\.jsonl", r"a\.pdf/passages\.jsonl$"])
        with self._holding(f"PUT .*/{request}") as held_worker:
            self._client.retry(job, formats="passages")
            held_worker()
            end(job)
        time.sleep(LEASE)
        files = self._files(output)
        listed = json.loads(files.get("manifest.json", "{}")).get("files", {})
        if files.keys() != {*listed, "manifest.json", ".readings.zip"}:
            self.complaints.append(f"a job that was ended left {sorted(files)} at {output}")
        return job

    @contextlib.contextmanager
    def _holding(self, request):
        """Yields a function that waits for a worker to send it. From then on, the others may."""
        with contextlib.ExitStack() as stack:
            rules = {w: stack.enter_context(w.relay.rule("hold", request)) for w in self._workers}

            def held_worker():
                held = eventually(lambda: [w for w in rules if rules[w].hits], 600)[0]
                for worker in rules.keys() - {held}:
                    rules[worker].lifted.set()
                return held

            yield held_worker

    def _new_output(self):
        return f"{self._farm.prefix}/{secrets.token_hex(4)}"

    def _submit(self, label, **options):
        options |= {"name": "a.pdf", "priority": "high", "force": True}
        options["idempotency_key"] = secrets.token_hex(8)
        document = numbered_pdf(2, label)
        return insist(lambda: self._client.submit(document, **options), self.complaints)

    def _finished(self, label, **options):
        return self._client.wait(self._submit(label, **options), timeout=600)

    def _delete(self, *jobs):
        for job in jobs:
            insist(partial(self._client.delete, job), self.complaints)

    def _files(self, output):
        s3, folder = self._farm.s3, f"{output}/a.pdf"
        return {key: s3.get(f"{folder}/{key}") for key in s3.keys(folder)}

    def _named(self, code, fault):
        http = self._farm.http
        with fault:
            time.sleep(LEASE)
            try:
                eventually(lambda: http.get("/readyz").json().get("code") == code, 5 * LEASE)
            except AssertionError:
                self.complaints.append(f"/readyz didn't name {code}")

    def _start_worker(self, wait):
        """With a relay and a scratch folder of its own, so that it alone can fall sick."""
        relay = S3Relay(self._gateway)
        scratch = self._farm.folder / f"tmp-{relay.port}"
        scratch.mkdir()
        worker = self._farm.start_worker(wait=wait, env=relay.env | {"TMPDIR": str(scratch)})
        worker.relay, worker.scratch = relay, scratch
        return worker

    def _replace_worker(self):
        self._workers.append(self._start_worker(wait=False))
        return self._workers.pop(self._rng.randrange(len(self._workers) - 1))


def start_api(farm):
    (farm.folder / "api-tmp").mkdir(exist_ok=True)
    return farm.start_api(env={"TMPDIR": str(farm.folder / "api-tmp")})


def insist(request, complaints):
    """Repeats what the client doesn't: a DELETE whose answer was lost, and a wrong refusal."""
    for _ in range(10):
        try:
            return request()
        except FarmError as error:
            if error.code == "job_not_found":  # the DELETE before this one got through
                return None
            if error.status is not None:
                complaints.append(f"a request got {error.status} {error.code}")
    raise AssertionError(complaints)
