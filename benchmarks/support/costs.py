"""What a one-page job, and one more chunk, cost Redis, S3 and the API.

python -m benchmarks.support.costs    for the job; `benchmarks.speed` prints the chunk's figures
"""

import contextlib
import time
from functools import partial

from benchmarks.support.rig import cpu_seconds, running_farm
from tests.support.script import numbered_pdf
from tests.support.servers import HOST, Gateway

FEW, MANY = 20, 220
SMALL_JOBS, TIDYING_SECONDS, IDLE_SECONDS = 60, 2, 15


def totals(farm, gateway):
    redis = farm.redis.client.info("everything")
    return {
        "Lua calls": redis["cmdstat_evalsha"]["calls"],
        "Redis commands, those inside Lua included": redis["total_commands_processed"],
        "Redis CPU ms": 1000 * (redis["used_cpu_sys"] + redis["used_cpu_user"]),
        "S3 requests": gateway.http_requests,
        "API CPU ms, splitting included": 1000 * cpu_seconds([farm.api]),
    }


@contextlib.contextmanager
def counted_farm():
    with running_farm() as farm:
        gateway = Gateway(farm.s3.port)
        farm.env["AWS_ENDPOINT_URL"] = f"http://{HOST}:{gateway.port}"
        farm.api.stop()
        farm.api = farm.start_api()
        farm.start_worker()
        yield farm, gateway


def cost_of(farm, gateway, work):
    before = {**totals(farm, gateway), "seconds": time.monotonic()}
    work()
    time.sleep(TIDYING_SECONDS)
    after = {**totals(farm, gateway), "seconds": time.monotonic()}
    return {name: after[name] - before[name] for name in after}


def measure():
    """For chunks of one page: the difference between a long and a short job, for each chunk."""
    with counted_farm() as (farm, gateway):

        def convert(chunks):
            farm.finish(farm.client.submit(numbered_pdf(chunks), chunk_pages=1, force=True))

        costs = [cost_of(farm, gateway, partial(convert, chunks)) for chunks in (1, FEW, MANY)]
    _, few, many = costs
    return {name: (many[name] - few[name]) / (MANY - FEW) for name in few if name != "seconds"}


def measure_one_page_job():
    """From its upload to its fetched result and its tidying, less what an idle farm costs."""
    with counted_farm() as (farm, gateway):

        def convert(label, jobs):
            for number in range(jobs):
                farm.client.result(farm.client.submit(numbered_pdf(1, f"{label} {number}")))

        cost_of(farm, gateway, partial(convert, "Warm-up", 3))
        idle = cost_of(farm, gateway, partial(time.sleep, IDLE_SECONDS))
        busy = cost_of(farm, gateway, partial(convert, "Job", SMALL_JOBS))
    periods = busy.pop("seconds") / idle["seconds"]
    return {name: (busy[name] - periods * idle[name]) / SMALL_JOBS for name in busy}


if __name__ == "__main__":
    for name, amount in measure_one_page_job().items():
        print(f"for a one-page job, {name}: {amount:.1f}")
