"""Many jobs on a fast test engine, under every kind of fault in a random order.

python -m benchmarks.soak [--jobs 500] [--rounds 2] [--seed 0] [--only FAULT ...]
"""

import argparse
import random
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.soak.faults import LEASE, Faults, insist, start_api
from benchmarks.support.rig import running_farm
from pagefarm import Client
from tests.support.s3_relay import S3Relay
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import HOST, Gateway, eventually

KEPT_OBJECT = re.compile(
    r"reuse/\w+|records/\w+/(job|outcome-1)\.json"
    r"|data/\w+/(source-\w+|results/\w+\.zip)"
)
KEPT_KEY = re.compile(
    r"pf:(job:\w+|list:.*:succeeded|batch:.*/soak|history|history_jobs|rebuilt|epoch|whole|whole_at"
    r"|farm|probe|store_checks|watched|grace|turn|counters|versions|slots|slots:alive|idle:\w+)"
    r"|_kombu\.binding\w*\.\w+|unacked(_index|_mutex)?"
)
REPLACED_EVERY = 5
"""One job in so many takes the idempotency key of a job that is deleted just before."""


def watch_batch(client, accepted, done, complaints):
    """A listing has every job that was accepted before it was asked for."""
    while not done.wait(2):
        expected = {*accepted}
        if missing := expected - {job.id for job in client.jobs(batch="soak")}:
            complaints.append(f"a listing lacked {len(missing)} of {len(expected)} jobs")


def run_faults(faults, names, counts, share_accepted, done):
    """Faults and jobs wait for each other, so that they meet on a machine of any speed."""
    for name in names:
        eventually(lambda: share_accepted() >= counts.total() / len(names) or done.is_set(), 600)
        getattr(faults, name)()
        counts[name] += 1


def leftovers(farm, job_ids):
    objects = farm.stored_keys()
    found = [key for key in objects if not KEPT_OBJECT.fullmatch(key)]
    per_job = Counter(key.split("/")[1] for key in objects if not key.startswith("reuse/"))
    found += [f"{n} objects of {job}" for job, n in per_job.items() if n != 4 or job not in job_ids]
    return found + [key for key in farm.redis.client.keys("*") if not KEPT_KEY.fullmatch(key)]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2, help="how often each fault comes")
    kinds = [name for name in vars(Faults) if not name.startswith("_")]
    parser.add_argument("--only", choices=kinds, nargs="+", default=kinds, metavar="FAULT")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    sizes = [rng.randint(1, 8) for _ in range(arguments.jobs)]
    with running_farm(lease_seconds=LEASE, drain_seconds=1, other_engines="spare") as farm:
        relay = S3Relay(farm.s3)
        gateway = Gateway(relay.port)
        farm.env["AWS_ENDPOINT_URL"] = f"http://{HOST}:{gateway.port}"
        farm.api.stop()
        farm.api = start_api(farm)
        client = Client(farm.url, retry_seconds=300)
        client.queues()
        done, calm, counts, accepted = threading.Event(), threading.Event(), Counter(), []
        faults = Faults(farm, client, gateway, relay, rng)
        kinds = arguments.only
        names = [name for _ in range(arguments.rounds) for name in rng.sample(kinds, len(kinds))]
        started = time.monotonic()

        def submit(number):
            faults_before = number * len(names) // len(sizes) - 1
            eventually(lambda: counts.total() >= faults_before or calm.is_set(), 600)

            def send(label, **options):
                document = numbered_pdf(sizes[number], f"{label} {number}")
                options["idempotency_key"] = f"job {number}"
                return insist(lambda: client.submit(document, **options), faults.complaints)

            if number % REPLACED_EVERY == 0:
                doomed = send("Doomed")
                time.sleep(random.Random(number).uniform(0, 0.5))
                insist(lambda: client.delete(doomed), faults.complaints)
            job = send("Job", batch="soak")
            accepted.append(job.id)
            return job

        def work():
            with ThreadPoolExecutor(2) as uploads:
                jobs = list(uploads.map(submit, range(len(sizes))))
            states = Counter(client.wait(job, timeout=600).state.value for job in jobs)
            calm.wait()
            return jobs, states

        with ThreadPoolExecutor(2) as pool:
            working = pool.submit(work)
            working.add_done_callback(lambda _: done.set())
            watching = pool.submit(watch_batch, client, accepted, done, faults.complaints)
            try:
                # On this thread, as processes end with theirs.
                run_faults(faults, names, counts, lambda: len(accepted) / len(sizes), done)
            finally:
                calm.set()
            jobs, states = working.result()
            watching.result()
        seconds = time.monotonic() - started
        wrong = [
            job.id
            for number, job in enumerate(jobs)
            if client.file(job, "document.md").decode()
            != calm_markdown(sizes[number], f"Job {number}")
        ]
        job_ids = {job.id for job in jobs}
        eventually(lambda: {job.id for job in client.jobs()} == job_ids, what="the listing")
        if (totals := client.batch("soak").jobs)["succeeded"] != len(jobs):
            faults.complaints.append(f"the batch's totals are {totals}")
        for _ in range(15):  # a killed replica's tidying is taken up by a later scan
            if not (left := leftovers(farm, job_ids)):
                break
            time.sleep(LEASE)
        crashes = [line[-700:] for line in farm.logs().splitlines() if "Traceback" in line]
    print(f"{len(jobs)} jobs, {sum(sizes)} pages, {seconds:.0f} s: {dict(states)}")
    print(f"{counts.total()} faults: {dict(counts)}")
    print(f"wrong: {wrong}; stray objects and keys: {left}; tracebacks in logs: {len(crashes)}")
    print(*crashes[:5], sep="\n", end="\n" * bool(crashes))
    print(f"complaints: {faults.complaints}")
    sys.exit(bool(wrong or left or faults.complaints or set(states) != {"succeeded"}))


if __name__ == "__main__":
    main()
