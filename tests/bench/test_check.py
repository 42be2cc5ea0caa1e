"""The benchmark's figures count only if its checker tells a right output from a wrong one."""

import json
import subprocess

import pytest

from bench.changes import joined_tables
from bench.contenders import Library, Native
from bench.workloads import Stack, Workload, run_program, throughput_workloads

RECORDS = 1000
SYSTEM = Library("system", "")


@pytest.fixture
def stack(rig):
    return Stack(rig.kafka, rig.registry, SYSTEM.preload)


@pytest.mark.parametrize("name", throughput_workloads(RECORDS))
def test_accepts_what_the_service_writes(stack, name):
    with stack.dataset(throughput_workloads(RECORDS)[name]) as dataset:
        loaded = dataset.load()
        with dataset.run() as run:
            Native("avroweld", SYSTEM).finish(run)
            shrinks = dataset.check(run)["output_bytes"] < loaded["record_bytes"]
            assert shrinks == dataset.workload.unwraps


def test_tells_a_joined_table_from_one_that_is_out_of_date(stack, capfd):
    with stack.dataset(joined_tables(RECORDS)) as dataset, dataset.run() as run:
        run_program("tables", "load", run.description)
        Native("avroweld", SYSTEM).finish(run)
        assert run_program("tables", "loaded", run.description)["output_records"] == RECORDS
        impatient = run.description.with_name("impatient.json")
        impatient.write_text(
            json.dumps(json.loads(run.description.read_text()) | {"patience_ms": 2000})
        )
        with pytest.raises(subprocess.CalledProcessError):
            run_program("tables", "changed", impatient)
        assert "rows are wrong or missing" in capfd.readouterr().err
        run_program("tables", "change", run.description)
        Native("avroweld", SYSTEM).finish(run)
        run_program("tables", "changed", run.description)


def repeat(records):
    return [*records, records[-1]]


def swap(records):
    return [records[1], records[0], *records[2:]]


def change_value(records):
    records[5].data = records[5].data[:-1] + b"\xff"
    return records


def change_timestamp(records):
    records[5].timestamp += 1
    return records


def change_header(records):
    records[5].headers[0] = records[6].headers[0]
    return records


def lose(records):
    return records[:-1]


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (repeat, "record 999 came twice"),
        (swap, "record 0 is out of order"),
        (change_value, "record 5 has the wrong value"),
        (change_timestamp, "record 5 has the wrong timestamp"),
        (change_header, "record 5 has the wrong headers"),
        (lose, "only 999 of 1000 records came"),
    ],
)
def test_refuses_a_spoilt_copy(stack, capfd, fault, complaint):
    workload = Workload("merge", [("web", RECORDS)], partitions=1, compression="lz4", headers=True)
    with stack.dataset(workload) as dataset:
        dataset.load()
        with dataset.run(verbatim=True) as right, dataset.run(verbatim=True) as wrong:
            Native("copy", SYSTEM).finish(right)
            dataset.check(right)
            for record in fault(right.output.await_records(RECORDS)):
                wrong.output.enqueue(
                    record.data, key=record.key, timestamp=record.timestamp, headers=record.headers
                )
            stack.kafka.flush()
            with pytest.raises(subprocess.CalledProcessError):
                dataset.check(wrong)
    assert complaint in capfd.readouterr().err


def test_refuses_a_record_outside_the_partition_of_its_key(stack, capfd):
    with stack.dataset(Workload("merge", [("web", RECORDS)], partitions=2)) as dataset:
        dataset.load()
        with dataset.run(True, partitions=3) as right, dataset.run(True, partitions=3) as wrong:
            Native("copy", SYSTEM).finish(right)
            dataset.check(right)
            record = right.output.await_records(RECORDS)[0]
            wrong.output.send(record.data, key=record.key, partition=(record.partition + 1) % 3)
            with pytest.raises(subprocess.CalledProcessError):
                dataset.check(wrong)
    assert "is in the wrong partition" in capfd.readouterr().err
