"""/metrics on a real farm, the workers' probes, and the dashboard and alerts that use them."""

import json
import re
import subprocess

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.images import ROOT
from tests.support.programs import program
from tests.support.script import numbered_pdf
from tests.support.servers import HOST, eventually, free_port, succeeds

pytestmark = pytest.mark.slow

MONITORING = ROOT / "deploy/monitoring"
KEY = "a-key-for-prometheus"


@pytest.fixture(scope="module")
def farm(make_module_farm):
    farm = make_module_farm(admin_keys=KEY, lease_seconds=30)
    farm.start_api()
    return farm


def exposition(farm):
    return farm.http.get("/metrics", headers={"Authorization": f"Bearer {KEY}"}).text


def scrape(farm):
    """By the metric's name, less its prefix, and its labels' values in the order of their names."""
    return {
        (s.name.removeprefix("pagefarm_"), *(s.labels[name] for name in sorted(s.labels))): s.value
        for family in text_string_to_metric_families(exposition(farm))
        for s in family.samples
    }


def promtool(*arguments, text=None):
    command = [program("promtool"), *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def dashboard_queries():
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


def test_metrics_need_a_key_where_the_farm_has_keys(farm):
    assert farm.http.get("/metrics").status_code == 401


def test_metrics_follow_a_job_from_backlog_to_done(farm, tmp_path):
    (tmp_path / "a.pdf").write_bytes(numbered_pdf(6))
    job = farm.client.submit(tmp_path / "a.pdf", chunk_pages=2, ocr="always")
    eventually(lambda: scrape(farm)["waiting_tasks", "scripted"] == 3)
    eventually(lambda: scrape(farm)["oldest_waiting_seconds", "scripted"] > 0)

    waiting = scrape(farm)
    farm.start_worker()
    farm.finish(job)
    eventually(lambda: scrape(farm)["step_seconds_count", "reduce"] == 1)
    eventually(lambda: scrape(farm)["jobs_total", "succeeded"] == 1)
    done = scrape(farm)

    assert (waiting["backlog_pages", "scripted"], done["backlog_pages", "scripted"]) == (6, 0)
    assert (waiting["live_slots", "scripted"], done["live_slots", "scripted"]) == (0, 1)
    assert (waiting["pages_total", "ocr"], done["pages_total", "ocr"]) == (0, 6)
    assert done["step_seconds_bucket", "+Inf", "scripted"] == 3
    assert done["step_seconds_sum", "scripted"] > 0
    assert done["retries_total", "reader_fault"] == done["out_of_memory_total", "scripted"] == 0


def test_promtool_accepts_the_metrics(farm):
    promtool("check", "metrics", text=exposition(farm))


def test_the_alerts_and_the_dashboard_use_only_series_that_exist(farm):
    [group] = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    queries = " ".join([*dashboard_queries(), *(rule["expr"] for rule in group["rules"])])
    series = scrape(farm)

    assert {*re.findall(r"pagefarm_(\w+)", queries)} <= {name for name, *_ in series}
    for name, values in re.findall(r'pagefarm_(\w+)\{\w+(?:=~|!=|=)"([\w|]+)"', queries):
        assert {(name, value) for value in values.split("|")} <= {*series}


def test_each_alert_fires_on_its_fault_and_none_on_a_busy_farm():
    promtool("check", "rules", MONITORING / "alerts.yml")
    promtool("test", "rules", MONITORING / "alerts.test.yml")


def test_the_dashboards_queries_are_valid_promql(tmp_path):
    queries = [query.replace("$__rate_interval", "5m") for query in dashboard_queries()]
    rules = [{"record": f"panel_{n}", "expr": query} for n, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]}))

    promtool("check", "rules", tmp_path / "rules.yml")


def test_a_worker_is_ready_only_when_warm_and_stays_alive_without_redis(make_farm):
    farm, port = make_farm(), free_port()

    def probe(path):
        return httpx.get(f"http://{HOST}:{port}{path}", timeout=30)

    farm.start_worker(wait=False, probe_port=port)
    eventually(lambda: succeeds(lambda: probe("/healthz").raise_for_status()))
    assert probe("/readyz").text == "0 of 1 slots ready.\n"
    eventually(lambda: probe("/readyz").is_success)

    farm.redis.kill()

    assert (probe("/healthz").status_code, probe("/readyz").status_code) == (200, 503)


def test_a_worker_whose_probe_port_is_taken_exits_with_the_remedy(farm):
    done = farm.cli("worker", "--queues", "reduce", probe_port=farm.port)

    assert done.returncode == 2
    assert "PAGEFARM_PROBE_PORT" in done.stderr
