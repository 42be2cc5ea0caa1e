"""The manifests, as a real API server judges them. No pod runs here: see test_image.py."""

import json
import os
import secrets
import shutil
from pathlib import Path

import pytest
import yaml

from deploy.shipped import DEPLOY, attempt, kustomize, only, run, serving
from harness import wait_for
from harness.manual import example
from stack.server import LOOPBACK, free_port

EVERYTHING = "kubernetes/overlays/autoscaled"
ON_DISK = "kubernetes/overlays/on-disk"
STRICTLY = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Runs kubectl in the shipped namespace of an API server that has the definitions in CRDS."""
    folder = tmp_path_factory.mktemp("kubernetes")
    etcd, port, token = f"http://{LOOPBACK}:{free_port()}", free_port(), secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.key", 2048)

    def kubectl(*arguments, **options):
        return attempt(
            *("kubectl", f"--kubeconfig={os.devnull}", f"--cache-dir={folder}/cache"),
            *(f"--server=https://{LOOPBACK}:{port}", f"--token={token}", "--namespace=avroweld"),
            f"--certificate-authority={folder}/apiserver.crt",
            *arguments,
            **options,
        )

    with (
        serving(
            *(folder, "etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"),
            f"--listen-peer-urls=http://{LOOPBACK}:{free_port()}",
        ),
        serving(
            *(folder, "kube-apiserver", f"--etcd-servers={etcd}", f"--secure-port={port}"),
            *(f"--bind-address={LOOPBACK}", f"--advertise-address={LOOPBACK}", "--cert-dir=."),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
            *("--token-auth-file=tokens.csv", "--service-account-issuer=test"),
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
        ),
    ):
        wait_for(lambda: kubectl("get", "--raw=/readyz").returncode == 0, "the API server")
        namespace = DEPLOY / "kubernetes/overlays/monitored/namespace.yaml"
        assert_accepted(kubectl("create", "-f", namespace))
        if crds := os.environ.get("CRDS"):
            assert Path(crds).is_dir(), f"CRDS={crds} is not a folder"
            assert_accepted(kubectl("create", "--recursive", "-f", crds))
            assert_accepted(kubectl("wait", "--for=condition=Established", "crd", "--all"))
        yield kubectl


def assert_accepted(result):
    assert result.returncode == 0, result.stderr


def apply(kubectl, resources):
    return kubectl("apply", *STRICTLY, "-f", "-", input=yaml.safe_dump_all(resources))


@pytest.mark.parametrize("path", ["kubernetes/base", EVERYTHING, ON_DISK])
def test_built_in_resources_are_accepted(kubectl, path):
    built_in = {resource["kind"] for resource in kustomize("kubernetes/base")}
    assert_accepted(apply(kubectl, [r for r in kustomize(path) if r["kind"] in built_in]))


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("PodMonitor", EVERYTHING),
        ("PrometheusRule", EVERYTHING),
        ("ScaledObject", EVERYTHING),
        ("KafkaTopic", "kafka/strimzi"),
        ("KafkaUser", "kafka/strimzi"),
    ],
)
def test_custom_resources_are_accepted(kubectl, kind, path):
    if kind not in kubectl("get", "crd", "-o=jsonpath={..spec.names.kind}").stdout.split():
        pytest.skip(f"{kind} is NOT CHECKED: set CRDS to a folder that holds its definition")
    assert_accepted(apply(kubectl, [r for r in kustomize(path) if r["kind"] == kind]))


@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [({"securityContext": {}}, "PodSecurity"), ({"livenesProbe": {}}, "unknown field")],
)
def test_the_server_is_strict(kubectl, flaw, complaint):
    stateful_set = only(kustomize("kubernetes/base"), "StatefulSet")
    stateful_set["spec"]["template"]["spec"]["containers"][0].update(flaw)
    result = apply(kubectl, [stateful_set])
    assert result.returncode != 0
    assert complaint in result.stderr


def test_selectors_and_port_names_find_the_pod():
    resources = kustomize(EVERYTHING)
    pod = only(resources, "StatefulSet")["spec"]["template"]
    service, budget, monitor = (
        only(resources, kind)["spec"] for kind in ("Service", "PodDisruptionBudget", "PodMonitor")
    )
    labels = pod["metadata"]["labels"]
    assert service["selector"] == budget["selector"]["matchLabels"] == labels
    assert monitor["selector"]["matchLabels"].items() <= labels.items()
    assert monitor["jobLabel"] in labels

    (container,) = pod["spec"]["containers"]
    probes = [container[f"{kind}Probe"] for kind in ("startup", "liveness", "readiness")]
    used = {probe["httpGet"]["port"] for probe in probes}
    used |= {service["ports"][0]["targetPort"], monitor["podMetricsEndpoints"][0]["port"]}
    assert used == {port["name"] for port in container["ports"]}


def test_state_dir_lies_on_each_pods_own_volume():
    resources = kustomize(ON_DISK)
    spec = only(resources, "StatefulSet")["spec"]
    (claim,) = spec["volumeClaimTemplates"]
    (container,) = spec["template"]["spec"]["containers"]
    (mount,) = (m for m in container["volumeMounts"] if m["name"] == claim["metadata"]["name"])
    assert container["args"][-2] == "--set"
    assert container["args"][-1].startswith(f"state.dir={mount['mountPath']}/")
    assert not mount.get("readOnly")
    assert yaml.safe_load(only(resources, "ConfigMap")["data"]["job.yaml"])["sides"]


def test_the_manuals_second_job_has_its_own_file_and_scales_on_its_own_lag(tmp_path):
    overlays = shutil.copytree(DEPLOY / "kubernetes", tmp_path / "kubernetes") / "overlays"
    scaled = {"resources": ["../refunds"], "components": ["../../components/autoscaling"]}
    for path, text in {
        "refunds/kustomization.yaml": example("deployment.md", "# deploy/kubernetes/overlays"),
        "refunds/job.yaml": "name: refunds",
        "scaled/kustomization.yaml": json.dumps(scaled),
    }.items():
        (overlays / path).parent.mkdir(exist_ok=True)
        (overlays / path).write_text(text)
    resources = kustomize(overlays / "scaled")
    assert only(resources, "ConfigMap")["data"] == {"job.yaml": "name: refunds"}
    scaler = only(resources, "ScaledObject")["spec"]
    assert scaler["scaleTargetRef"]["name"] == "avroweld-refunds"
    assert '{namespace="avroweld", job="refunds"}' in scaler["triggers"][0]["metadata"]["query"]
    assert "replicas" not in only(resources, "StatefulSet")["spec"]
