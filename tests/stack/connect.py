"""A Kafka Connect worker on loopback, with Debezium for PostgreSQL and Apicurio's converter."""

import fcntl
import hashlib
import http.client
import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from stack.downloads import CACHE
from stack.server import LOOPBACK, START_TIMEOUT_S, Server, free_port, java

POM = Path(__file__).with_name("debezium.xml")
PARTS = ("worker", "plugins/connector", "plugins/converter")


def _downloads() -> Path:
    folder = CACHE / f"connect-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            print(f"Downloading Kafka Connect and Debezium into {folder}", file=sys.stderr)
            for part in map(folder.joinpath, PARTS):
                maven = ["mvn", "--batch-mode", "--quiet", "--file", str(POM), f"-P{part.name}"]
                subprocess.run([*maven, f"-Dtarget={part}"], check=True, stdout=sys.stderr)
            (folder / "complete").touch()
    return folder


class Connect(Server):
    """`with Connect(folder, bootstrap) as worker: worker.call("GET", "/connectors")`"""

    ready_words = "Kafka Connect started"

    def __init__(self, folder: Path, bootstrap: str) -> None:
        super().__init__(folder)
        self._bootstrap = bootstrap
        self._address = f"{LOOPBACK}:{free_port()}"

    def start(self) -> None:
        jars = _downloads()
        properties = {
            "bootstrap.servers": self._bootstrap,
            "listeners": f"http://{self._address}",
            "plugin.path": jars / "plugins",
            "plugin.discovery": "only_scan",
            "offset.storage.file.filename": self.folder / "offsets",
            "offset.flush.interval.ms": 300,
            # Required here, though each connector names its own.
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / "worker.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        main_class = "org.apache.kafka.connect.cli.ConnectStandalone"
        self.spawn(java("-cp", str(jars / "worker" / "*"), main_class, str(file)))

    def call(self, method: str, path: str, body: Mapping[str, object] | None = None) -> Any:
        """One request to the worker's REST interface."""
        with closing(http.client.HTTPConnection(self._address, timeout=START_TIMEOUT_S)) as link:
            payload = None if body is None else json.dumps(body)
            link.request(method, path, payload, {"Content-Type": "application/json"})
            response = link.getresponse()
            text = response.read().decode()
        if response.status >= http.client.BAD_REQUEST:
            raise RuntimeError(f"Connect answered {method} {path} with {response.status}: {text}")
        return json.loads(text) if text else None

    def __enter__(self) -> Self:
        try:
            self.start()
            self.await_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
