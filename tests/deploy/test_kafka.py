"""The topics and ACLs, on a broker that denies whatever is not granted."""

import pytest
from confluent_kafka.admin import ConfigResource, ConfigSource

from deploy.secured import PRINCIPAL, strimzi_rights
from deploy.shipped import DEPLOY, attempt, kustomize
from harness import record

ORDER = record("Order", id="long")
OPTIONAL = {right for right in strimzi_rights() if right[3] == "DESCRIBE_CONFIGS"}
FOR_REPLAY = {
    ("GROUP", "orders-all-avroweld-replay", "LITERAL", "READ"),
    ("TOPIC", "orders.dead", "LITERAL", "READ"),
}
NEEDED = strimzi_rights() - OPTIONAL - FOR_REPLAY


def test_the_script_grants_what_the_kafka_user_has(provisioned):
    assert provisioned == strimzi_rights()


def test_the_script_creates_the_kafka_topics_and_can_be_repeated(provisioned, cluster, kafka):
    cluster.provision("--side", "customers", "--dead-letter", "orders.dead")
    topics = [r for r in kustomize("kafka/strimzi") if r["kind"] == "KafkaTopic"]
    assert len(topics) == 5
    for topic in topics:
        name, spec = topic["metadata"]["name"], topic["spec"]
        (answer,) = kafka.admin.describe_configs([ConfigResource("TOPIC", name)]).values()
        actual = {
            key: entry.value
            for key, entry in answer.result().items()
            if entry.source == ConfigSource.DYNAMIC_TOPIC_CONFIG.value
        }
        on_one_broker = spec["config"] | {"min.insync.replicas": 1}
        assert actual == {key: str(value) for key, value in on_one_broker.items()}
        assert len(kafka.admin.list_topics(name, 30).topics[name].partitions) == spec["partitions"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--input a", "--bootstrap-server is missing"),
        ("--bootstrap-server b", "name a topic"),
        ("--bootstrap-server b --input", "--input needs a value"),
        ("--bootstrap-server b --input --output a", "--input needs a value"),
        ("--bootstrap-server b --inptu a", "unknown option --inptu"),
        ("--bootstrap-server b --input a --name n", "--name and --principal go together"),
        ("--bootstrap-server b --input-prefix a", "--input-prefix needs --name"),
        ("--bootstrap-server b --input a --partitions six", "--partitions must be 1 or more"),
    ],
)
def test_the_script_refuses_a_wrong_command_line(arguments, complaint):
    result = attempt(DEPLOY / "kafka/provision", *arguments.split())
    assert result.returncode == 2
    assert complaint in result.stderr


def merge_with(rights, rig, cluster):
    """The shipped job under this test's prefix, with two good records and a bad one."""
    cluster.grant((kind, rig.prefix + name, *rest) for kind, name, *rest in rights)
    web, store = rig.topic("orders.web", ORDER), rig.topic("orders.store", ORDER)
    out, dead = rig.topic("orders.all"), rig.topic("orders.dead")
    web.send({"id": 1}, b"not Avro")
    store.send({"id": 2})
    settings = {"kafka": cluster.login(), "dead_letter": {"topic": dead}}
    return rig.job([web, store], out, name="orders-all", **settings), out, dead


@pytest.mark.parametrize("rights", [NEEDED | OPTIONAL, NEEDED], ids=["all", "needed"])
def test_the_rights_suffice(rig, cluster, rights):
    job, out, dead = merge_with(rights, rig, cluster)
    rig.run(job)
    assert sorted(order["id"] for order in out.values()) == [1, 2]
    assert [letter.data for letter in dead.read()] == [b"not Avro"]


@pytest.mark.parametrize("right", sorted(NEEDED), ids="-".join)
def test_each_right_is_needed_and_its_lack_is_reported(rig, cluster, right):
    job, _, dead = merge_with(strimzi_rights() - {right}, rig, cluster)
    assert "authoriz" in rig.run(job, status=1).stderr.lower()
    assert dead.read() == []


def test_the_rights_suffice_to_replay_and_to_reset(rig, cluster):
    job, out, dead = merge_with(strimzi_rights(), rig, cluster)
    rig.run(job)
    rig.command("replay", job)
    assert [letter.data for letter in dead.read()] == [b"not Avro"] * 2
    rig.command("reset", job, "--to", "earliest", "--execute")
    rig.run(job)
    assert sorted(order["id"] for order in out.values()) == [1, 1, 2, 2]


@pytest.mark.parametrize("right", sorted(FOR_REPLAY), ids="-".join)
def test_a_replay_reports_a_right_that_it_lacks(rig, cluster, right):
    job, _, _ = merge_with(strimzi_rights() - {right}, rig, cluster)
    rig.run(job)
    assert "authoriz" in rig.command("replay", job, status=1).stderr.lower()


def test_a_replay_needs_force_if_it_cannot_tell_whether_the_output_is_compacted(rig, cluster):
    job, _, _ = merge_with(NEEDED | FOR_REPLAY, rig, cluster)
    assert "DescribeConfigs" in rig.command("replay", job, status=2).error
    rig.command("replay", job, "--force")


def test_the_script_grants_enough_for_a_table_of_a_pattern_with_a_partitioned_side(rig, cluster):
    compacted = {"config": {"cleanup.policy": "compact"}}
    orders = rig.topic("in.a", ORDER, config={"retention.ms": 86_400_000})
    side, out = rig.topic("side", ORDER, **compacted), rig.topic("out", **compacted)
    orders.send({"id": 1}, key=b"k")
    side.send({"id": 2}, key=b"k")
    job = rig.job(
        [{"pattern": rig.prefix + r"in\..*"}],
        out,
        sides=[{"topic": side, "match": "key", "partitioned": True}],
        enrich={"emit": "changes"},
        state={"dir": str(rig.folder / "state")},
        kafka=cluster.login(),
    )
    cluster.provision(
        *("--name", job.settings["name"], "--principal", PRINCIPAL),
        *("--input-prefix", rig.prefix + "in.", "--side", side.name, "--table-output", out.name),
    )
    log = rig.run(job).stderr
    assert "authoriz" not in log.lower()
    assert f"{orders.name} can lose rows to retention" in log
    side.send({"id": 3}, key=b"k")
    rig.run(job)
    assert out.values() == [{"id": 1, "id_0": 2}, {"id": 1, "id_0": 3}]


def test_a_merge_at_least_once_needs_no_transactional_id(rig, cluster):
    job, out, _ = merge_with({r for r in NEEDED if r[0] != "TRANSACTIONAL_ID"}, rig, cluster)
    rig.run(job, "--set", "guarantee=at_least_once")
    assert {order["id"] for order in out.values()} == {1, 2}


@pytest.mark.parametrize(
    ("mode", "role", "settings", "expected"),
    [
        ("append", "--input", {}, [{"id": 1}, {"id": 2}]),
        ("enrich", "--side", {"match": "key"}, [{"id": 1, "id_0": 2}]),
    ],
)
def test_the_script_grants_enough_for_the_other_modes(rig, cluster, mode, role, settings, expected):
    first, second, out = rig.topic("first", ORDER), rig.topic("second", ORDER), rig.topic("out")
    first.send({"id": 1}, key=b"k")
    second.send({"id": 2}, key=b"k")
    job = rig.job([first, {"topic": second, **settings}], out, mode=mode, kafka=cluster.login())
    cluster.provision(
        *("--name", job.settings["name"], "--principal", PRINCIPAL),
        *("--input", first.name, role, second.name, "--output", out.name),
    )
    assert "authoriz" not in rig.run(job).stderr.lower()
    assert out.values() == expected


def test_an_enrichment_reports_a_side_that_it_may_not_read(rig, cluster):
    job, _, _ = merge_with(NEEDED, rig, cluster)
    side = rig.topic("customers", ORDER)
    side.send({"id": 1}, key=b"k")
    # Describe alone lets it start, so that the refusal comes from a fetch.
    cluster.grant([("TOPIC", side.name, "LITERAL", "DESCRIBE")])
    job.update(mode="enrich", inputs=[job.settings["inputs"][0], {"topic": side, "match": "key"}])
    assert "authoriz" in rig.run(job, status=1).stderr.lower()


def test_tail_needs_only_to_read_its_topic_as_well(rig, cluster):
    job, out, _ = merge_with(NEEDED, rig, cluster)
    rig.run(job)
    assert "authoriz" in rig.command("tail", job, status=1).stderr.lower()
    cluster.grant([("TOPIC", out.name, "LITERAL", "READ")])
    assert sorted(rig.command("tail", job).stdout.split()) == ['{"id":1}', '{"id":2}']
