"""The programs that are compared. Each runs a job to its end and says what that cost."""

import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from bench.workloads import PROGRAMS, Figures, Run
from harness.service import BINARY, ROOT

JVM_OPTIONS = [
    "-XX:+UseParallelGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UseDynamicNumberOfCompilerThreads",  # so that their CPU can be told from the rest
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
]
# The peers of each case, and their heaps. Twice as much would save them only a few percent.
HEAP_MIB = {
    "merge": {"streams": 512, "flink": 512},
    "enrich": {"streams": 1024, "flink": 1024},
    "cdc": {"streams": 1024, "flink": 1024},
    "far": {"streams": 1024, "flink": 1024},
    "changes": {"streams": 2048},
}
PEERS = ("streams", "flink")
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
        with tempfile.NamedTemporaryFile() as usage:
            timer = ["time", "--format=%U %S %e %M", f"--output={usage.name}"]
            limit = ["timeout", "--foreground", "--kill-after=10", str(LONGEST_RUN_S)]
            run_quietly([*timer, *limit, *self.command(run, "--until-end")])
            user, system, wall, peak = map(float, usage.read().split())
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


def java_command(main_class: str, heap_mib: int | None = None) -> list[str]:
    classpath = f"{PROGRAMS / 'streams'}:{os.environ['KAFKA_CLASSPATH']}"
    if main_class == "FlinkJob":
        classpath = f"{PROGRAMS / 'flink'}:{ROOT / 'build/flink-jars/*'}"
    heap = [f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m"] if heap_mib else []
    return ["java", *JVM_OPTIONS, *heap, "-cp", classpath, main_class]


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / KIB_PER_MIB


class Peer:
    """Kafka Streams or Flink in one JVM, which starts at its first run and then stays warm."""

    verbatim = False

    def __init__(self, name: str, heap_mib: int) -> None:
        self.name = name
        self._heap_mib = heap_mib
        self._folder = tempfile.TemporaryDirectory()
        self._process: subprocess.Popen[str] | None = None

    def finish(self, run: Run) -> Figures:
        command = [*java_command(f"{self.name.title()}Job", self._heap_mib), self._folder.name]
        jvm = self._process = self._process or subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert jvm.stdin and jvm.stdout
        print(run.description, file=jvm.stdin, flush=True)
        answered = select.select([jvm.stdout], [], [], LONGEST_RUN_S)[0]
        answer = jvm.stdout.readline() if answered else f"no end in {LONGEST_RUN_S} s"
        if not answer.startswith("{"):
            jvm.kill()
            raise SystemExit(f"{self.name} failed: {answer or 'see its log'}")
        return {**json.loads(answer), "heap_mib": self._heap_mib, "rss_mib": peak_mib(jvm.pid)}

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._folder.cleanup()
