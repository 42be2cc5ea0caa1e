"""`state.dir`: a cache on disk, and the bad days on which it must give no wrong row."""

import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest

from harness import Rig, Service, record
from harness.change_events import PLACEHOLDER, envelope, event

ROW = record("Row", v="int", pad=("string", ""))
ASK = record("Ask", n="int")
WARM = "taking up the state of"


class Join:
    """Asks a side for keys. Key k is the text of k."""

    def __init__(self, rig: Rig, config: dict[str, object] | None = None, **side: Any) -> None:
        self.rig = rig
        self.dir = rig.folder / "var" / "state"
        self.stream, self.out = rig.topic("stream", ASK), rig.topic("out")
        self.side = rig.topic("side", ROW, partitions=2, config=config)
        self.job = rig.job(
            [self.stream],
            self.out,
            sides=[{"topic": self.side, "match": "key", "fields": ["v"], **side}],
            state={"dir": str(self.dir)},
            enrich={"max_state": "1MiB"},
        )
        self.expected: list[int | None] = []
        self.table: dict[int, int | None] = {}

    def put(self, rows: dict[int, int | None], pad: int = 0, **options: Any) -> None:
        for key, v in rows.items():
            value = None if v is None else {"v": v, "pad": "x" * pad}
            self.side.enqueue(value, key=str(key).encode(), partition=key % 2, **options)
        self.rig.kafka.flush()
        self.table |= rows

    def ask(self, keys: Iterable[int]) -> None:
        for key in keys:
            self.stream.enqueue({"n": key}, key=str(key).encode())
            self.expected.append(self.table.get(key))
        self.rig.kafka.flush()

    def run(self, keys: Iterable[int]) -> str:
        """Checks the whole output, and gives the log."""
        self.ask(keys)
        log = self.rig.run(self.job).stderr
        assert [row["v"] for row in self.out.values()] == self.expected
        return log

    def start(self, keys: Iterable[int]) -> Service:
        self.ask(keys)
        service = self.rig.start(self.job)
        assert [row["v"] for row in self.out.await_values(len(self.expected))] == self.expected
        return service

    def largest(self, pattern: str) -> Path:
        return max((self.dir / "avroweld.db").glob(pattern), key=lambda path: path.stat().st_size)


def many(count: int, plus: int = 0) -> dict[int, int | None]:
    return {key: key + plus for key in range(count)}


def test_a_side_larger_than_max_state_is_read_once(rig: Rig) -> None:
    join = Join(rig)
    join.put(many(4000), pad=500)
    assert "holds no state" in join.run(range(0, 4000, 40))

    join.put({40: None, 81: -1, 5000: 7})
    join.job.update(commit_interval="50ms", enrich={"max_state": "2MiB"})
    service = join.start([40, 81, 5000, *range(3000, 3100)])
    service.await_metric("avroweld_enrich_hits_total", 102)
    status = service.status()
    assert (status["inputs"][1]["records_read"], status["inputs"][1]["side"]["keys"]) == (3, 4000)
    assert 2_000_000 < service.metric("avroweld_state_disk_bytes") < 5_000_000
    assert 0 < status["state"]["memory_bytes"] < 2 << 20
    assert status["state"]["cache_hits"] > 0
    assert service.metric("avroweld_state_cache_misses_total") > 0

    second = rig.run(join.job, status=1)
    assert "in use by another process" in second.error
    join.ask([81])
    assert join.out.await_values(len(join.expected))[-1]["v"] == -1


def test_kills_at_any_moment_lose_nothing(rig: Rig) -> None:
    join = Join(rig)
    chance = random.Random(1)

    def saved() -> set[Path]:
        try:
            return set(join.dir.glob("avroweld.db/*.sst"))
        except FileNotFoundError:  # a first start removes the folder and makes it again
            return set()

    for turn in range(3):
        rows = many(6000, turn) | dict.fromkeys(chance.sample(range(6000), 500))
        join.put(rows, pad=300)
        before = saved()
        service = rig.start(join.job, "--set", f"kafka.group.instance.id={rig.prefix}one")
        while service.running() and len(saved() - before) < 2:
            pass
        service.kill()
    join.job.update(kafka={"group.instance.id": f"{rig.prefix}one"})
    log = join.run(range(0, 6000, 3))
    assert WARM in log
    assert "rebuilding" not in log


def flip(path: Path) -> None:
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


def cut(path: Path) -> None:
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_damaged_folder_is_rebuilt_and_a_users_files_stay(rig: Rig) -> None:
    join = Join(rig)
    join.job.update(enrich={"max_state": "64MiB"})
    join.put(many(1000), pad=100)
    join.run([1])
    names = ("LOG", "CURRENT", "000009.sst", "notes/a.txt", "avroweld.db/notes.txt")
    (join.dir / "notes").mkdir()
    for name in names:
        (join.dir / name).write_text("mine")

    harms: list[tuple[Callable[[Path], None], str]] = [
        (flip, "*.sst"),  # which shows only when that block is read
        (cut, "*.sst"),
        (flip, "MANIFEST-*"),
        (Path.unlink, "CURRENT"),
    ]
    for harm, pattern in harms:
        harm(join.largest(pattern))
        assert "is damaged" in join.run(range(1000))
    assert [(join.dir / name).read_text() for name in names] == ["mine"] * len(names)


def test_a_full_disk_exits_1_and_loses_nothing(rig: Rig) -> None:
    join = Join(rig)
    join.put(many(100))
    join.run([1])
    join.put(many(3000, 1), pad=500)
    join.ask([1])
    full = rig.run(join.job, status=1, wrapper=["prlimit", "--fsize=100000"])
    assert "the disk of state.dir is full" in full.stderr
    assert WARM in join.run([2, 2999])


def test_a_folder_of_another_job_or_other_settings_is_rebuilt(rig: Rig) -> None:
    join = Join(rig, where="v > CAST($vars.least AS int)")
    join.job.update(vars={"least": "1"})
    join.put({1: 1, 2: 2})
    join.table[1] = None
    join.run([1, 2])

    join.job.update(vars={"least": "0"})
    join.table[1] = 1
    assert "made under other settings" in join.run([1, 2])

    join.job.update(name=rig.prefix + "other", inputs=[{"topic": join.stream, "start": "latest"}])
    assert "is of another job" in join.run([])


@pytest.mark.parametrize("rows", [{0: 7}, {0: 7, 1: 8, 4: 9, 5: 10, 6: 11}], ids=["short", "long"])
def test_a_side_that_was_made_again_is_read_anew(rig: Rig, rows: dict[int, int | None]) -> None:
    join = Join(rig)
    join.put(many(4), timestamp=1000)
    join.run([2])
    join.side.delete()
    join.side.create(2, {})
    join.table = {}
    join.put(rows, timestamp=1000)
    assert "deleted and made again" in join.run(range(7))


def test_offsets_that_may_have_missed_a_delete_are_not_trusted(rig: Rig) -> None:
    join = Join(rig, {"cleanup.policy": "compact,delete", "delete.retention.ms": 1})
    join.put({0: 0, 2: 2})
    join.run([0])
    assert WARM in join.run([0])
    join.put({4: 4})
    assert "a tombstone may have expired" in join.run([0, 4])

    join.put({0: None, 6: 6})
    join.side.delete_before(0, 4)
    join.table = {6: 6}
    assert "retention has passed" in join.run([0, 6])


def test_rows_keep_a_schema_that_no_subject_lists(rig: Rig) -> None:
    join = Join(rig)
    join.put({1: 1})
    join.side.register(record("Row", first=("long", 0), v="int", pad=("string", "")))
    join.run([1])
    rig.registry.call("DELETE", f"/subjects/{join.side.subject}/versions/1")
    assert WARM in join.run([1])


def test_a_side_that_starts_at_latest_keeps_nothing(rig: Rig) -> None:
    join = Join(rig, start="latest")
    service = join.start([1])
    join.put({1: 1})
    join.ask([1])
    assert join.out.await_values(2)[1]["v"] == 1
    service.stop()
    join.table = {}
    join.run([1])


def test_history_that_was_pruned_is_read_again_for_an_older_record(rig: Rig) -> None:
    join = Join(rig, as_of="event_time")
    join.job.update(enrich={"history": "1s"})
    for second in range(1, 31):
        join.put({0: second}, timestamp=second * 1000)
    join.stream.send({"n": 0}, {"n": 0}, key=b"0", timestamp=25_000)
    service = rig.start(join.job)
    join.out.await_records(2)
    join.stream.send({"n": 0}, key=b"0", timestamp=26_000)
    join.out.await_records(3)
    service.stop()

    join.stream.send({"n": 0}, key=b"0", timestamp=27_000)
    log = rig.run(join.job).stderr
    assert WARM in log
    assert "goes back further" not in log
    join.stream.send({"n": 0}, key=b"0", timestamp=5_000)
    assert "goes back further" in rig.run(join.job).stderr
    assert [row["v"] for row in join.out.values()] == [25, 25, 26, 27, 5]


def test_collected_rows_outlive_a_restart(rig: Rig) -> None:
    join = Join(rig, match={"stream": "n", "side": "v"}, collect=True, into="rows", fields=None)
    join.put({1: 7, 2: 7, 3: 7})
    join.ask([7])
    rig.run(join.job)
    join.put({2: None, 3: 8, 4: 7})
    join.ask([7, 8])
    assert WARM in rig.run(join.job).stderr
    assert [len(row["rows"]) for row in join.out.values()] == [3, 2, 1]


def test_plan_and_try_leave_the_folder_alone(rig: Rig) -> None:
    join = Join(rig)
    assert str(join.dir) in rig.command("plan", join.job).stdout
    for topic, schema, row in ((join.stream, ASK, {"n": 1}), (join.side, ROW, {"v": 2, "pad": ""})):
        (rig.folder / f"{topic.name}.avsc").write_text(json.dumps(schema))
        (rig.folder / f"{topic.name}.jsonl").write_text(json.dumps(row))
    assert json.loads(rig.command("try", join.job).stdout)["n"] == 1
    assert not join.dir.exists()


def test_a_view_reads_only_what_its_input_has_gained(rig: Rig) -> None:
    join = Join(rig)
    join.job.update(enrich={"emit": "changes"})
    join.put(many(2000), pad=300)
    join.ask(range(2000))
    rig.run(join.job)

    join.put({1: -1, 2: None})
    join.stream.send(None, key=b"3")
    service = rig.start(join.job)
    changes = {each.key: each.value for each in join.out.await_records(2003)[2000:]}
    assert changes == {b"1": {"n": 1, "v": -1}, b"2": {"n": 2, "v": None}, b"3": None}
    service.await_metric("avroweld_changes_rewritten_total", 2)
    assert [each["records_read"] for each in service.status()["inputs"]] == [1, 2]
    assert service.metric("avroweld_changes_rows") == 1999
    service.stop()

    for path in (join.dir / "avroweld.db").glob("*.sst"):
        flip(path)
    join.put({4: -4})
    assert "is damaged" in rig.run(join.job).stderr
    assert join.out.values()[2003:] == [{"n": 4, "v": -4}]


def test_a_placeholder_is_filled_from_before_the_restart(rig: Rig) -> None:
    join = Join(rig)
    people = rig.topic("people", envelope(id="int", bio="string"))
    join.job.update(sides=[{"topic": people, "match": "key", "unwrap": "debezium"}])
    people.send(event("c", after={"id": 1, "bio": "long"}), key=b"1")
    join.ask([1])
    rig.run(join.job)
    people.send(event("u", after={"id": 2, "bio": PLACEHOLDER}), key=b"1")
    join.ask([1])
    assert WARM in rig.run(join.job).stderr
    assert [(row["id"], row["bio"]) for row in join.out.values()] == [(1, "long"), (2, "long")]


@pytest.mark.parametrize("hidden", [{"drop": ["bio"]}, {"compute": {"bio": "'hidden'"}}])
def test_a_column_that_the_output_begins_to_use_is_read_again(
    rig: Rig, hidden: dict[str, Any]
) -> None:
    join = Join(rig)
    people = rig.topic("people", envelope(id="int", bio="string"))
    join.job.update(sides=[{"topic": people, "match": "key", "unwrap": "debezium"}], output=hidden)
    for bio in ("long", PLACEHOLDER):
        people.send(event("u", after={"id": 1, "bio": bio}), key=b"1")
    join.ask([1])
    rig.run(join.job)
    join.job.update(output=dict.fromkeys(hidden))
    join.ask([1])
    log = rig.run(join.job).stderr
    assert join.out.values()[-1]["bio"] == "long"
    assert "made under other settings" in log


def test_another_input_or_output_filter_keeps_the_sides(rig: Rig) -> None:
    join = Join(rig)
    join.put({1: 1})
    join.run([1])
    inputs = [{"topic": join.stream}, {"topic": rig.topic("more", ASK)}]
    join.job.update(inputs=inputs, output={"where": "n > 0"})
    assert WARM in join.run([1])


@pytest.mark.parametrize("is_restarted", [True, False], ids=["on disk", "running"])
@pytest.mark.parametrize(
    "reading",
    [
        {"match": {"stream": "n", "side": "tier"}},
        {"match": {"stream": "n", "side": "tier + 0"}},
        {"match": "key", "where": "tier = 2"},
    ],
    ids=["path", "expression", "where"],
)
def test_old_rows_are_found_by_a_new_default(
    rig: Rig, reading: dict[str, Any], is_restarted: bool
) -> None:
    join = Join(rig, **reading)
    join.put({2: 7})
    join.side.register(record("Row", v="int", pad=("string", ""), tier=("int", 1)))
    join.table = {}
    service = join.start([2])
    if is_restarted:
        service.stop()
    join.side.register(record("Row", v="int", pad=("string", ""), tier=("int", 2)))
    join.side.send({"v": 9, "pad": "", "tier": 3}, key=b"3")
    join.table = {2: 7}
    if is_restarted:
        assert "new types or defaults" in join.run([2])
    else:
        service.await_log("new type or default")
        join.ask([2])
        assert [row["v"] for row in join.out.await_values(2)] == [None, 7]
