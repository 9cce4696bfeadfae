"""What jobs take of Redis and the store, and a farm's restore from a copy of its store.

python -m benchmarks.capacity [--jobs 200]
"""

import argparse
import time

from benchmarks.support.rig import running_farm
from tests.support.backup import restored_farm
from tests.support.script import numbered_pdf
from tests.support.servers import eventually

PAGES, CHUNK_PAGES = 20, 10


def redis_bytes(farm):
    client = farm.redis.client
    return sum(client.memory_usage(key, samples=0) or 0 for key in client.scan_iter(count=1000))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    count = parser.parse_args().jobs
    with running_farm() as farm:
        idle = redis_bytes(farm)
        documents = (numbered_pdf(PAGES, f"Job {number}") for number in range(count))
        jobs = farm.client.submit_many(documents, batch="all", chunk_pages=CHUNK_PAGES)
        eventually(lambda: farm.client.batch("all").pages.total == count * PAGES, 600)
        print(
            f"Redis, for a waiting job of two chunks: {(redis_bytes(farm) - idle) // count} bytes"
        )

        farm.start_worker()
        expected = [farm.markdown(job) for job in jobs]
        eventually(lambda: not any(key.startswith("open/") for key in farm.stored_keys()))
        print(f"Redis, for a finished job: {(redis_bytes(farm) - idle) // count} bytes")
        print(f"objects for a finished job: {len(farm.stored_keys()) / count:.1f}")

        with restored_farm(farm) as restored:
            started = time.monotonic()
            restored.start_api()
            listed = len(list(restored.client.jobs(batch="all")))
            print(
                f"restore: {listed} of {count} jobs listed after {time.monotonic() - started:.1f} s"
            )
            same = sum(
                restored.markdown(job) == text for job, text in zip(jobs, expected, strict=True)
            )
            print(f"restore: {same} results are the same")


if __name__ == "__main__":
    main()
