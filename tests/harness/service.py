"""One avroweld process."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from prometheus_client.parser import text_string_to_metric_families

from harness.waiting import PATIENCE_S, wait_for
from harness.web import Answer, exchange

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("AVROWELD", ROOT / "build/avroweld")).resolve()

# Loaded into the service alone, since Python's Kafka client brings a librdkafka of its own.
PRELOAD = os.environ.get("AVROWELD_PRELOAD")

T = TypeVar("T")


class Service:
    """Its output goes to LOG_STEM.out and .err. `wrapper` is a command that execs it."""

    def __init__(
        self,
        arguments: Sequence[object],
        log_stem: Path,
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
        terminal: int | None = None,
        binary: Path = BINARY,
    ) -> None:
        self.command = [*wrapper, str(binary), *map(str, arguments)]
        self.expected_to_run = True
        self._out, self._err = log_stem.with_suffix(".out"), log_stem.with_suffix(".err")
        preload = {"LD_PRELOAD": PRELOAD} if PRELOAD else {}
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err if terminal is None else terminal,
                env={**os.environ, **preload, **(env or {})},
            )

    @property
    def stdout(self) -> str:
        return self._out.read_text()

    @property
    def stderr(self) -> str:
        return self._err.read_bytes().decode(errors="replace")

    @property
    def error(self) -> str:
        """The last error message, and what follows it."""
        return "".join(self.stderr.rpartition("error: ")[1:])

    def running(self) -> bool:
        return self.process.poll() is None

    def wait(self, status: int | None = 0, timeout: float = PATIENCE_S) -> int:
        """Waits for the exit, and demands `status` unless that is None."""
        self.expected_to_run = False
        try:
            actual = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"no exit in {timeout:.0f} s: {self.stderr[-2000:]}") from None
        assert status in (None, actual), (
            f"exit status {actual}, not {status}: {self.stderr[-2000:]}"
        )
        return actual

    def stop(self, status: int | None = 0) -> int:
        self.process.terminate()
        return self.wait(status)

    def kill(self) -> None:
        self.process.kill()
        self.wait(None)

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def wait_for(self, condition: Callable[[], T | None], what: str) -> T:
        """Gives up at once if the process has ended."""

        def attempt() -> T | None:
            was_running = self.running()
            value = condition()
            assert value or was_running, f"exited before {what}: {self.stderr[-2000:]}"
            return value

        return wait_for(attempt, what)

    def await_log(self, pattern: str) -> re.Match[str]:
        return self.wait_for(lambda: re.search(pattern, self.stderr), f"/{pattern}/ in the log")

    @property
    def url(self) -> str:
        return self.await_log(r"listening on (http://[\w.]+:\d+)")[1]

    def get(self, path: str) -> Answer:
        return exchange("GET", self.url + path)

    def await_ready(self) -> None:
        self.wait_for(lambda: self.get("/readyz").status == 200, "readiness")

    def status(self) -> Any:
        return self.get("/status").json()

    def metric(self, name: str, **labels: str) -> float:
        """The sum over the series of this full name that have these labels; 0 if there is none."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def await_metric(self, name: str, at_least: float, **labels: str) -> None:
        self.wait_for(lambda: self.metric(name, **labels) >= at_least, f"{name} >= {at_least}")

    def memory_mib(self, figure: str = "VmHWM") -> float:
        """Peak resident memory, or with VmRSS the present."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) / 1024

    def open_files(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))
