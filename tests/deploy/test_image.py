"""The image, run as its own user on a read-only root."""

import json
import os
import shlex
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from deploy.secured import PASSWORD, strimzi_rights
from deploy.shipped import assert_demo_output, attempt, kustomize, only, run
from harness import Service, record
from stack.kafka import kafka_java

IMAGE = os.environ.get("IMAGE")
HOSTNAME = "avroweld-0"
ON_LOOPBACK = ["--set", "http.listen=127.0.0.1:0"]

pytestmark = pytest.mark.skipif(not IMAGE, reason="the image is NOT CHECKED: that needs root")


def buildah(*arguments):
    return run(*shlex.split(os.environ["BUILDAH"]), *arguments).strip()


@pytest.fixture(scope="module")
def image():
    return json.loads(buildah("inspect", "--type=image", IMAGE))


@pytest.fixture(scope="module")
def root():
    container = buildah("from", "--pull-never", IMAGE)
    yield Path(buildah("mount", container))
    buildah("rm", container)


def contained(root, user, entrypoint):
    script = Path(__file__).with_name("contain")
    return ["unshare", "--mount", "--uts", *map(str, (script, root, user, HOSTNAME, entrypoint))]


@pytest.fixture(scope="module")
def wrapper(image, root):
    config = image["OCIv1"]["config"]
    return contained(root, config["User"], *config["Entrypoint"])


def test_is_small_and_has_certificates(image, root):
    size = sum(layer["size"] for layer in json.loads(image["Manifest"])["layers"])
    print(f"{size / 1e6:.1f} MB")
    assert 50e6 < size < 130e6
    assert "BEGIN CERTIFICATE" in (root / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert not (root / "usr/bin/gcc").exists()


def test_the_root_is_read_only_here(root):
    result = attempt(*contained(root, "0:0", "touch"), "replaced", "/tmp/file")
    assert "Read-only file system" in result.stderr


@pytest.mark.parametrize("mode", ["merge", "append", "enrich"])
def test_runs_the_demo(wrapper, tmp_path, mode):
    demo = Service(["demo", mode], tmp_path / "demo", wrapper=wrapper)
    demo.wait(0)
    assert_demo_output(demo.stdout)


def mount_volumes(pod, root, contents):
    """What the kubelet does. `contents` has the files of each ConfigMap and Secret, by name."""
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in pod["containers"][0]["volumeMounts"]:
        volume = volumes[mount["name"]]
        source = volume.get("configMap") or volume["secret"]
        folder = root / mount["mountPath"].lstrip("/")
        folder.mkdir(parents=True)
        for name, text in contents[source.get("name") or source["secretName"]].items():
            (folder / name).write_text(text)
            (folder / name).chmod(source.get("defaultMode", 0o644))
            os.chown(folder / name, 0, pod["securityContext"]["fsGroup"])


@pytest.fixture(scope="module")
def pod(cluster, root):
    """The StatefulSet's pod, with its volumes in place."""
    resources = kustomize("kubernetes/base")
    pod = only(resources, "StatefulSet")["spec"]["template"]["spec"]
    job = only(resources, "ConfigMap")
    secret = {
        "kafka-ca.crt": cluster.ca_file.read_text(),
        "kafka-password": f"{PASSWORD}\n",
        "registry-password": "unchecked by this registry",
    }
    mount_volumes(pod, root, {job["metadata"]["name"]: job["data"], "avroweld-credentials": secret})
    return pod


@pytest.fixture
def in_pod(cluster, registry, wrapper):
    env = {"KAFKA_BOOTSTRAP": cluster.bootstrap("SASL_SSL"), "REGISTRY_URL": registry.url}
    return {"env": env, "wrapper": wrapper}


def test_runs_the_stateful_sets_pod(rig, cluster, orders, image, pod, in_pod):
    (container,) = pod["containers"]
    user = "{runAsUser}:{runAsGroup}".format(**pod["securityContext"])
    assert user == image["OCIv1"]["config"]["User"]

    plan = rig.command("plan", container["args"][1], "--json", **in_pod)
    listen = json.loads(plan.stdout)["settings"]["http"]["listen"]
    assert listen == f"0.0.0.0:{container['ports'][0]['containerPort']}"

    for _restart in range(2):
        service = rig.spawn(*container["args"], *ON_LOOPBACK, **in_pod)
        service.await_ready()
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert service.get(container[probe]["httpGet"]["path"]).status == 200
        orders()
        assert Path(f"/proc/{service.process.pid}").stat().st_uid == 65532
        service.process.terminate()
        service.wait(0, timeout=pod["terminationGracePeriodSeconds"])
        assert all(json.loads(line) for line in service.stderr.splitlines())
        assert PASSWORD not in service.stderr

    tool = kafka_java("org.apache.kafka.tools.TransactionsCommand")
    listed = run(*tool, "--bootstrap-server", cluster.bootstrap(), "list").split()
    ours = [word for word in listed if word.startswith(f"orders-all-{HOSTNAME}")]
    assert ours == [f"orders-all-{HOSTNAME}-0"]


@contextmanager
def measured(service, what):
    def cpu_seconds():
        fields = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    cpu, began = cpu_seconds(), time.monotonic()
    yield
    cpu, seconds = cpu_seconds() - cpu, time.monotonic() - began
    print(
        f"\n{what}: {cpu:.2f} CPU-seconds in {seconds:.1f} s = {1000 * cpu / seconds:.0f}m; "
        f"{service.memory_mib('VmRSS'):.0f} MiB now, {service.memory_mib():.0f} MiB at peak"
    )


@pytest.mark.timeout(1200)
def test_footprint_is_within_the_memory_request(rig, cluster, pod, in_pod):
    """Run with -s for the figures in docs/deployment.md. Only memory is asserted."""
    (container,) = pod["containers"]
    cluster.grant((kind, rig.prefix + name, *rest) for kind, name, *rest in strimzi_rights())
    web = rig.topic("orders.web", record("Web", id="long", note="string"), 6)
    store = rig.topic("orders.store", record("Store", id="string", note="string"), 6)
    values = {
        web: rig.registry.encode(web.schema_id, {"id": 1 << 30, "note": "w" * 88}),
        store: rig.registry.encode(store.schema_id, {"id": "S-17", "note": "s" * 88}),
    }
    names = {
        "name": f"{rig.prefix}orders-all",
        "inputs.0.topic": web.name,
        "inputs.1.topic": store.name,
        "output.topic": rig.topic("orders.all", partitions=6).name,
        "dead_letter.topic": rig.topic("orders.dead").name,
    }
    overrides = [f"--set={setting}={name}" for setting, name in names.items()]

    def send(count):
        for number in range(count // 2):
            for topic, value in values.items():
                rig.kafka.producer.produce(topic.name, value, b"%d" % number)
        rig.kafka.flush()

    send(1_000_000)
    service = rig.spawn(*container["args"], *ON_LOOPBACK, *overrides, **in_pod)
    with measured(service, "a backlog of a million"):
        for written in range(100_000, 1_000_001, 100_000):
            service.await_metric("avroweld_records_written_total", written)
    with measured(service, "100,000 more, at up to 10,000 a second"):
        began = time.monotonic()
        for tick in range(1, 201):
            send(500)
            time.sleep(max(0, began + tick / 20 - time.monotonic()))
        service.await_metric("avroweld_records_written_total", 1_100_000)
    with measured(service, "idle"):
        time.sleep(5)
    assert service.memory_mib() < int(container["resources"]["requests"]["memory"].rstrip("Mi"))
