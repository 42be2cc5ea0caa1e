"""The replicas of one job, restarted as an orchestrator would."""

from chaos.checker import Violation
from chaos.workloads import Workload
from harness import Job, Service, wait_for


class Fleet:
    def __init__(self, workload: Workload, job: Job, size: int) -> None:
        self.workload = workload
        self.job = job
        self.replicas: list[Service] = []
        self.violations: list[Violation] = []
        self.fenced_exits = 0
        for _ in range(size):
            self.scale_up()

    def scale_up(self) -> None:
        self.replicas.append(self._start(len(self.replicas)))

    def scale_down(self) -> None:
        replica = self.replicas.pop()
        replica.thaw()
        replica.process.terminate()
        if replica.wait(None) != 0:
            self._judge_exit(replica)

    def crash(self, ordinal: int) -> None:
        self.replicas[ordinal].kill()
        self.replicas[ordinal] = self._start(ordinal)

    def supervise(self) -> None:
        for ordinal, replica in enumerate(self.replicas):
            if not replica.running():
                self._judge_exit(replica)
                self.replicas[ordinal] = self._start(ordinal)

    def drain(self) -> None:
        """One more replica joins, and ends when the group has committed everything."""
        last = self.workload.rig.start(self.job, "--until-end")

        def finished() -> bool:
            self.supervise()
            return not last.running()

        wait_for(finished, f"{self.workload.name} to catch up")
        last.wait(0)
        while self.replicas:
            self.scale_down()

    def _start(self, ordinal: int) -> Service:
        """Every other replica keeps its sides on disk, in a folder that outlasts its restarts."""
        settings = ["--set", f"replica=r{ordinal}"]
        if self.workload.has_sides and ordinal % 2 == 1:
            settings += ["--set", f"state.dir={self.job.path.with_suffix(f'.state-{ordinal}')}"]
        return self.workload.rig.start(self.job, *settings)

    def _judge_exit(self, replica: Service) -> None:
        """The one excuse is a producer that the broker has fenced."""
        status = replica.wait(None)
        if status == 1 and "fenced" in replica.error:
            self.fenced_exits += 1
        else:
            self.violations.append(Violation("exit", f"status {status}: {replica.stderr[-400:]}"))
