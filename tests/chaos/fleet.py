"""The replicas of one job, restarted as an orchestrator would, and their ways to the servers."""

import signal
from collections import Counter
from typing import Any

from chaos.checker import Violation
from chaos.network import Network
from chaos.workload import BATCH_BYTES, Workload
from harness import Service

SESSION_TIMEOUT_MS = 2000
TRANSACTION_TIMEOUT_MS = 4000
SOCKET_TIMEOUT_MS = 3000


class Fleet:
    def __init__(self, workload: Workload, **settings: Any) -> None:
        self.workload = workload
        self.proxy = workload.rig.proxy()
        self.network = Network(workload.rig.relay())
        kafka = {
            "bootstrap.servers": self.network.relay.address,
            "session.timeout.ms": SESSION_TIMEOUT_MS,
            "transaction.timeout.ms": TRANSACTION_TIMEOUT_MS,
            "socket.timeout.ms": SOCKET_TIMEOUT_MS,
            # A dozen replicas that ask ten times a second would keep the brokers busy.
            "fetch.wait.max.ms": 400,
        }
        if workload.bytes_written:
            kafka["max.partition.fetch.bytes"] = BATCH_BYTES
        # Longer than the default: more faults meet an open transaction, and the brokers do less.
        self.job = workload.job(
            kafka=kafka, registry={"url": self.proxy.url}, commit_interval="400ms"
        )
        self.job.update(**settings)
        self.replicas: list[Service] = []
        self.violations: list[Violation] = []
        self._fenced_exits = 0

    def scale_up(self) -> None:
        self.replicas.append(self._start(len(self.replicas)))

    def scale_down(self) -> None:
        self.await_stop(self.stop_last())

    def stop_last(self) -> Service:
        """Its name is not free before `await_stop`."""
        replica = self.replicas.pop()
        replica.thaw()
        replica.process.terminate()
        return replica

    def await_stop(self, replica: Service) -> None:
        # The signal itself ends a process that has only just been started.
        if replica.wait(None) != 0 and (replica.wait(None) != -signal.SIGTERM or replica.stderr):
            self._judge_exit(replica)

    def crash(self, ordinal: int) -> None:
        self.supervise()
        self.replicas[ordinal].kill()
        self.replicas[ordinal] = self._start(ordinal)

    def supervise(self) -> None:
        for ordinal, replica in enumerate(self.replicas):
            if not replica.running():
                self._judge_exit(replica)
                self.replicas[ordinal] = self._start(ordinal)

    def counts(self) -> Counter[str]:
        own = {
            "commits": self.network.commits,
            "late requests": self.network.late_deliveries,
            "new schemas": sum(each.version.number - 1 for each in self.workload.inputs),
            "fenced exits": self._fenced_exits,
        }
        return self.workload.counts + Counter(own)

    def _start(self, ordinal: int) -> Service:
        """Every other replica keeps its state on disk, in a folder that outlasts its restarts."""
        name = replica_name(ordinal)
        settings = ["--set", f"replica={name}", "--set", f"kafka.client.id={name}"]
        if self.workload.has_sides and ordinal % 2 == 1:
            settings += ["--set", f"state.dir={self.job.path.with_suffix(f'.state-{ordinal}')}"]
        replica = self.workload.rig.start(self.job, *settings)
        # Its exit is judged here.
        replica.expected_to_run = False
        return replica

    def _judge_exit(self, replica: Service) -> None:
        """The one excuse is a producer that the broker has fenced."""
        status = replica.wait(None)
        if status == 1 and "fenced" in replica.error:
            self._fenced_exits += 1
        else:
            self.violations.append(Violation("exit", f"status {status}: {replica.stderr[-400:]}"))


def replica_name(ordinal: int) -> str:
    return f"r{ordinal}"
