"""The procedures of docs/operations.md."""

import subprocess

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from harness import record
from stack.kafka import kafka_java


def test_resetting_offsets_with_kafkas_tool_replays_from_there(rig):
    web, out = rig.topic("web", record("Web", id="long")), rig.topic("out")
    web.send({"id": 0}, {"id": 1}, {"id": 2})
    job = rig.job([web], out)
    rig.run(job)
    reset = [
        *kafka_java("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"),
        *("--bootstrap-server", rig.kafka.bootstrap, "--group", job.settings["name"]),
        *("--reset-offsets", "--topic", f"{web.name}:0", "--to-offset", "1", "--execute"),
    ]
    subprocess.run(reset, check=True)
    rig.run(job)
    assert [order["id"] for order in out.values()] == [0, 1, 2, 1, 2]


def test_a_replay_follows_a_raised_limit(rig):
    web = rig.topic("orders.web", record("Web", id="long", card="string"))
    store = rig.topic("orders.store", record("Store", id="long", till="int"))
    out = rig.topic("orders.all", config={"max.message.bytes": 2000})
    dead = rig.topic("orders.dead")
    web.send({"id": 1, "card": "x" * 3000})
    store.send({"id": 2, "till": 7})
    job = rig.job([web, store], out, dead_letter={"topic": dead})
    rig.run(job)
    assert [letter.header("avroweld.reason") for letter in dead.read()] == ["too_large"]
    schema = out.schema()

    larger = ConfigEntry("max.message.bytes", "100000", incremental_operation=AlterConfigOpType.SET)
    change = ConfigResource("TOPIC", out.name, incremental_configs=[larger])
    rig.kafka.admin.incremental_alter_configs([change])[change].result()
    rig.command("replay", job)
    assert [order["id"] for order in out.values()] == [2, 1]
    assert out.schema() == schema
