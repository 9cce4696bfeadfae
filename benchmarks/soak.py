"""Many jobs on a fast test engine, with a random fault every few seconds.

python -m benchmarks.soak [--jobs 500] [--seed 0]
"""

import argparse
import random
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.rig import running_farm
from pagefarm import Client
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import HOST, Gateway, eventually

LEASE = 3
KEPT_OBJECT = re.compile(
    r"reuse/\w+|records/\w+/(job|outcome-1)\.json|data/\w+/(source-\w+|results/\w+/\w+\.(md|json))"
)
KEPT_KEY = re.compile(
    r"pf:(job:\w+|list:.*:succeeded|history|history_rebuilt|rebuilt|watched|grace|turn|counters"
    r"|versions|slots|slots:alive|idle:\w+)|_kombu\.binding\w*\.\w+|unacked(_index|_mutex)?"
)


class Faults:
    """Each public method is one fault."""

    def __init__(self, farm, gateway, rng):
        self._farm, self._gateway, self._rng = farm, gateway, rng
        self._workers = [farm.start_worker() for _ in range(3)]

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
        self._farm.api = self._farm.start_api()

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

    def _replace_worker(self):
        self._workers.append(self._farm.start_worker(wait=False))
        return self._workers.pop(self._rng.randrange(len(self._workers) - 1))


def run_faults(faults, rng, done, counts):
    names = [name for name in vars(Faults) if not name.startswith("_")]
    while True:
        for name in rng.sample(names, len(names)):
            if done.wait(rng.uniform(1, 4)):
                return
            getattr(faults, name)()
            counts[name] += 1


def strays(farm, job_ids):
    objects = farm.stored_keys()
    found = [key for key in objects if not KEPT_OBJECT.fullmatch(key)]
    per_job = Counter(key.split("/")[1] for key in objects if not key.startswith("reuse/"))
    found += [f"{n} objects of {job}" for job, n in per_job.items() if n != 7 or job not in job_ids]
    return found + [key for key in farm.redis.client.keys("*") if not KEPT_KEY.fullmatch(key)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    sizes = [rng.randint(1, 8) for _ in range(arguments.jobs)]
    with running_farm(lease_seconds=LEASE, drain_seconds=1) as farm:
        gateway = Gateway(farm.s3.port)
        farm.env["AWS_ENDPOINT_URL"] = f"http://{HOST}:{gateway.port}"
        farm.api.stop()
        farm.api = farm.start_api()
        client = Client(farm.url, retry_seconds=300)
        client.queues()
        done, counts = threading.Event(), Counter()
        faults = Faults(farm, gateway, rng)
        started = time.monotonic()

        def submit(number):
            return client.submit(numbered_pdf(sizes[number], f"Job {number}"))

        def work():
            with ThreadPoolExecutor(2) as uploads:
                jobs = list(uploads.map(submit, range(len(sizes))))
            return jobs, Counter(client.wait(job, timeout=600).state.value for job in jobs)

        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(work)
            working.add_done_callback(lambda _: done.set())
            run_faults(faults, rng, done, counts)  # here, as processes end with their thread
            jobs, states = working.result()
        seconds = time.monotonic() - started
        wrong = [
            job.id
            for number, job in enumerate(jobs)
            if client.file(job, "document.md").decode()
            != calm_markdown(sizes[number], f"Job {number}")
        ]
        job_ids = {job.id for job in jobs}
        eventually(lambda: {job.id for job in client.jobs()} == job_ids, what="the listing")
        for _ in range(15):  # a killed replica's tidying is taken up by a later scan
            if not (left := strays(farm, job_ids)):
                break
            time.sleep(LEASE)
        crashes = farm.logs().count("Traceback")
    print(f"{len(jobs)} jobs, {sum(sizes)} pages, {seconds:.0f} s: {dict(states)}")
    print(f"{counts.total()} faults: {dict(counts)}")
    print(f"wrong: {wrong}; stray objects and keys: {left}; tracebacks in logs: {crashes}")
    sys.exit(bool(wrong or left or set(states) != {"succeeded"}))


if __name__ == "__main__":
    main()
