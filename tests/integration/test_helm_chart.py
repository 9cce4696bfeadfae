import re
import subprocess
from functools import reduce

import kubernetes_validate
import pytest
import yaml
from typer.main import get_command

from pagefarm.cli.app import app
from pagefarm_core import __version__
from pagefarm_core.settings import Settings
from tests.support.images import ROOT
from tests.support.programs import program
from tests.support.script import numbered_pdf
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

CHART = ROOT / "deploy/helm/pagefarm"
RULES = ROOT / "deploy/monitoring/alerts.yml"
LEAST = {"image": {"repository": "registry.example/ocr"}, "store": "s3://bucket/store"}
FULL = LEAST | {
    "env": {"PAGEFARM_HISTORY_JOBS": 2_000_000, "PAGEFARM_CPU_FALLBACK": False},
    "ingest": {"source": "s3://b/in", "output": "s3://b/out", "sqsUrl": "https://sqs.example/q"},
    "pools": {
        "cpu": {"minReplicas": 0},
        "gpu": {"enabled": True},
        "big": {"queues": ["mineru.standard"], "gpus": 2, "slots": 1, "modelClaim": "weights"},
    },
    "monitoring": {"serviceMonitor": True, "rules": RULES.read_text()},
}
PLAIN = LEAST | {
    "keda": {"enabled": False},
    "redis": {"enabled": False},
    "ingest": {"source": "s3://b/in", "output": "s3://b/out", "args": ["--interval", 60]},
    "pools": {"cpu": {"replicas": 3}},
}
LITE = LEAST | {"pools": {"cpu": {"queues": ["text", "reduce"]}}}
MINERU = LEAST | {"engine": "mineru"}
each_kind_of_farm = pytest.mark.parametrize(
    "values", [LEAST, FULL, PLAIN, LITE], ids=["least", "full", "plain", "lite"]
)


def helm(*arguments, values):
    command = [program("helm"), *arguments, CHART, "--values", "-"]
    return subprocess.run(command, input=yaml.safe_dump(values), capture_output=True, text=True)


def render(values, kind=None):
    done = helm("template", "pagefarm", values=values)
    assert done.returncode == 0, done.stderr
    return [item for item in yaml.safe_load_all(done.stdout) if kind in (None, item["kind"])]


def pods(values):
    deployments = render(values, "Deployment")
    return {item["metadata"]["name"]: item["spec"]["template"]["spec"] for item in deployments}


def settings_of(container):
    variables = {each["name"]: each["value"] for each in container["env"] if "value" in each}
    return {
        name.removeprefix("PAGEFARM_").lower(): value
        for name, value in variables.items()
        if name.startswith("PAGEFARM_")
    }


@each_kind_of_farm
def test_the_chart_passes_helm_lint_and_kubernetes_own_schemas(values):
    linted = helm("lint", "--strict", values=values)

    assert linted.returncode == 0, linted.stdout
    for item in render(values):
        if not item["apiVersion"].startswith(("keda.sh", "monitoring.coreos.com")):
            kubernetes_validate.validate(item, kubernetes_validate.latest_version(), strict=True)


@each_kind_of_farm
def test_every_container_has_arguments_and_settings_that_pagefarm_accepts(values):
    for pod in pods(values).values():
        for container in [*pod.get("initContainers", []), *pod["containers"]]:
            command, arguments = get_command(app), [*container["args"]]
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("pagefarm", arguments)

            assert {*settings_of(container)} <= {*Settings.model_fields}
            Settings(**settings_of(container))


def test_a_gpu_pool_gets_its_cards_its_weights_and_time_to_drain():
    found = pods(FULL)
    big, [worker] = found["pagefarm-big"], found["pagefarm-big"]["containers"]

    assert worker["image"].startswith("registry.example/ocr/pagefarm-worker-cuda:")
    assert worker["resources"]["limits"] == {"nvidia.com/gpu": 2}
    assert settings_of(worker)["device"] == "cuda"
    assert big["terminationGracePeriodSeconds"] > int(settings_of(worker)["drain_seconds"]) + 15
    assert "initContainers" not in big
    assert found["pagefarm-gpu"]["initContainers"][0]["args"][:2] == ["models", "download"]


def test_lite_gets_a_gpu_pool_that_downloads_nothing():
    found = pods(LITE)
    pod, [worker] = found["pagefarm-gpu-lite"], found["pagefarm-gpu-lite"]["containers"]

    assert worker["image"].startswith("registry.example/ocr/pagefarm-worker-cuda:")
    assert worker["args"] == ["worker", "--queues=lite"]
    assert worker["resources"]["limits"] == {"nvidia.com/gpu": 1}
    assert settings_of(worker)["device"] == "cuda"
    assert "initContainers" not in pod


def test_a_first_install_needs_no_card_and_no_download():
    found = pods(LEAST)
    [worker] = found["pagefarm-cpu"]["containers"]

    assert {*found} == {"pagefarm-api", "pagefarm-cpu"}
    assert settings_of(found["pagefarm-api"]["containers"][0])["engine"] == "lite"
    assert worker["args"] == ["worker", "--queues=lite,text,reduce"]
    assert "initContainers" not in found["pagefarm-cpu"]


def test_a_gpu_pool_takes_no_card_unless_it_is_needed_or_asked_for():
    asked = {"pools": {"gpu-lite": {"enabled": True}}}

    assert not any("pagefarm-gpu-lite" in pods(values) for values in (MINERU, FULL, PLAIN))
    assert "pagefarm-gpu-lite" in pods(LEAST | asked)
    assert "pagefarm-gpu" in pods(MINERU) and "pagefarm-gpu" not in pods(LITE)


def test_a_pool_with_no_cpu_limit_is_told_its_request():
    own = {"queues": ["lite"], "resources": {"requests": {"cpu": 8}}, "env": {"PAGEFARM_CORES": 6}}
    found = pods(MINERU | {"pools": {"own": own, "bare": {"queues": ["lite"]}}})

    def cores(pool, kind="containers"):
        [container] = found[f"pagefarm-{pool}"][kind]
        given = [each for each in container["env"] if each["name"] == "PAGEFARM_CORES"]
        return [each.get("value") or each["valueFrom"]["resourceFieldRef"] for each in given]

    assert cores("gpu") == [{"resource": "requests.cpu", "divisor": "1"}]
    assert cores("own") == ["6"] and Settings(cores="6").cores == 6
    assert cores("cpu") == cores("bare") == cores("gpu", "initContainers") == []


def test_replicas_are_left_to_keda_where_it_is_on():
    def replicas(values):
        deployments = render(values, "Deployment")
        return {item["metadata"]["name"]: item["spec"].get("replicas") for item in deployments}

    scaled = {item["metadata"]["name"]: item["spec"] for item in render(FULL, "ScaledObject")}

    assert {name: spec["minReplicaCount"] for name, spec in scaled.items()} == {
        "pagefarm-big": 0,
        "pagefarm-cpu": 0,
        "pagefarm-gpu": 0,
    }
    assert replicas(FULL)["pagefarm-cpu"] is None
    assert replicas(PLAIN)["pagefarm-cpu"] == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"store": ""}, "Set store"),
        ({"image": {}}, "Set image.repository"),
        ({"engine": "olmocr"}, "No pool serves the queue olmocr"),
        (MINERU | {"pools": {"gpu": {"enabled": False}}}, "No pool serves the queue mineru.basic"),
        ({"pools": {"cpu": {"queues": ["text"]}}}, "No pool serves the queue reduce"),
        ({"pools": {"gpu": {"gpu": 2}}}, "pools.gpu.gpu is not a setting"),
        ({"ingest": {"source": "s3://b/in"}}, "needs both"),
    ],
)
def test_values_that_would_make_a_useless_farm_are_refused(change, message):
    assert message in helm("template", "pagefarm", values=LEAST | change).stderr


def test_keda_finds_the_backlog_of_a_pool_that_is_at_zero(make_farm, tmp_path):
    from_chart = settings_of(pods(FULL)["pagefarm-api"]["containers"][0])
    farm = make_farm(**{name: from_chart[name] for name in ("engine", "tier", "other_engines")})
    farm.start_api()
    (tmp_path / "a.pdf").write_bytes(numbered_pdf(5))
    farm.client.submit(tmp_path / "a.pdf", engine="mineru", tier="standard")

    def measure(trigger):
        body = farm.http.get(trigger["url"].partition(":8000")[2]).json()
        steps = re.split(r"(?<!\\)\.", trigger["valueLocation"])
        return reduce(lambda value, step: value[step.replace("\\.", ".")], steps, body)

    scaled = {item["metadata"]["name"]: item["spec"] for item in render(FULL, "ScaledObject")}

    def backlogs():
        return {
            name: sum(measure(trigger["metadata"]) for trigger in spec["triggers"])
            for name, spec in scaled.items()
        }

    eventually(lambda: backlogs()["pagefarm-big"])
    assert backlogs() == {"pagefarm-big": 5, "pagefarm-cpu": 0, "pagefarm-gpu": 0}


def test_the_chart_and_the_manual_name_this_versions_images():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__
    assert f"pagefarm-api:{__version__} " in (ROOT / "docs/how-to/kubernetes.md").read_text()
