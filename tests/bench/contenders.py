"""The programs that are compared. Each runs a job to its end and says what that cost."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from bench.workloads import PROGRAMS, Figures, Run
from harness.service import BINARY, ROOT

JVM_OPTIONS = ["-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
KIB_PER_MIB = 1024
LONGEST_RUN_S = 240
RELEASED = os.environ.get("AVROWELD_RELEASED", ROOT / "build/released/avroweld")


@dataclass(frozen=True)
class Library:
    """A build of librdkafka. An empty `preload` leaves the system's in place."""

    version: str
    preload: str

    @classmethod
    def find(cls, path: str) -> Self:
        ask = (
            "import ctypes, sys; version = ctypes.CDLL(sys.argv[1]).rd_kafka_version_str;"
            "version.restype = ctypes.c_char_p; print(version().decode())"
        )
        # In another process, because this one holds the librdkafka of Python's client.
        command = [sys.executable, "-c", ask, path or "librdkafka.so.1"]
        # Its own OpenSSL too, whose libssl does not run on the system's older libcrypto.
        preload = path and f"{path} {Path(path).with_name('libcrypto.so.3')}"
        return cls(subprocess.check_output(command, text=True).strip(), preload)


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def verbatim(self) -> bool: ...

    def finish(self, run: Run) -> Figures: ...


@dataclass(frozen=True)
class Native:
    """avroweld, its last release or the copy, measured from its launch to its exit."""

    program: str
    library: Library
    wrapper: Sequence[str] = ()

    @property
    def name(self) -> str:
        return f"{self.program}@{self.library.version}"

    @property
    def verbatim(self) -> bool:
        return self.program == "copy"

    def command(self, run: Run, *options: str, preload: str = "") -> list[str]:
        launcher = [*self.wrapper, "env", f"LD_PRELOAD={preload} {self.library.preload}"]
        if self.verbatim:
            return [*launcher, str(PROGRAMS / "copy"), str(run.description)]
        binary = RELEASED if self.program == "released" else BINARY
        return [*launcher, str(binary), "run", str(run.job), *options]

    def finish(self, run: Run) -> Figures:
        # GNU time, because a child of this process would inherit its peak memory.
        usage = run.description.with_name("usage")
        timer = ["time", "--format=%U %S %e %M", f"--output={usage}"]
        limit = ["timeout", "--foreground", "--kill-after=10", str(LONGEST_RUN_S)]
        run_quietly([*timer, *limit, *self.command(run, "--until-end")])
        user, system, wall, peak = map(float, usage.read_text().split())
        return {"cpu_s": user + system, "wall_s": wall, "rss_mib": peak / KIB_PER_MIB}

    @contextmanager
    def serving(self, run: Run) -> Iterator[int]:
        """Gives the id of the running service."""
        with subprocess.Popen(self.command(run), stderr=subprocess.DEVNULL) as process:
            try:
                yield process.pid
            finally:
                process.terminate()
        if process.returncode != 0:
            raise SystemExit(f"{self.name} exited with status {process.returncode}")


def run_quietly(command: Sequence[str]) -> str:
    """Gives standard output, and shows the log only after a failure."""
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode != 0:
        raise SystemExit(f"{process.stderr}{' '.join(command)}: status {process.returncode}")
    return process.stdout


def java_command(main_class: str) -> list[str]:
    classpath = f"{PROGRAMS / 'streams'}:{os.environ['KAFKA_CLASSPATH']}"
    return ["java", *JVM_OPTIONS, "-cp", classpath, main_class]


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / KIB_PER_MIB


class Streams:
    """One JVM, which stays warm from run to run."""

    name = "streams"
    verbatim = False

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            java_command("StreamsJob"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def finish(self, run: Run) -> Figures:
        assert self._process.stdin and self._process.stdout
        print(run.description, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise SystemExit("Kafka Streams failed")
        return {**json.loads(answer), "rss_mib": peak_mib(self._process.pid)}

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
