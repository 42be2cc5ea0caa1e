"""Debian's PostgreSQL on loopback, with a new cluster that goes when the server does."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from stack.server import LOOPBACK, Server, free_port

ACCOUNT = "postgres"  # the package's, which runs the server if we are root


def _program(name: str) -> str:
    newest = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), key=lambda p: int(p.parts[-3]))
    return str(newest.with_name(name))


def _unprivileged(*command: str) -> list[str]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return list(command)
    return ["setpriv", f"--reuid={ACCOUNT}", f"--regid={ACCOUNT}", "--clear-groups", *command]


class Postgres(Server):
    """`with Postgres({"wal_level": "logical"}) as server: server.sql("SELECT 1")`

    Text is UTF-8 and sorts by code point, and the time zone is UTC.
    """

    ready_words = "database system is ready to accept connections"
    user = "postgres"

    def __init__(self, settings: Mapping[str, str] | None = None) -> None:
        # Not in a test's own folder, which another account cannot enter.
        super().__init__(Path(tempfile.mkdtemp(prefix="avroweld-postgres-")))
        self.host = LOOPBACK
        self.port = free_port()
        self.password = secrets.token_hex()
        self._settings = {
            "listen_addresses": self.host,
            "port": str(self.port),
            "unix_socket_directories": "",
            "fsync": "off",
            "timezone": "UTC",
            **(settings or {}),
        }

    def start(self) -> None:
        data = str(self.folder / "data")
        password = self.folder / "password"
        password.write_text(self.password)
        if os.geteuid() == 0:
            for path in (self.folder, password):
                shutil.chown(path, ACCOUNT, ACCOUNT)
        options = ["--no-sync", "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256"]
        options += [f"--username={self.user}", f"--pwfile={password}"]
        initdb = _unprivileged(_program("initdb"), *options, data)
        subprocess.run(initdb, cwd=self.folder, stdout=subprocess.DEVNULL, check=True)
        settings = (f"--{name}={value}" for name, value in self._settings.items())
        self.spawn(_unprivileged(_program("postgres"), "-D", data, *settings))

    def stop(self) -> None:
        self.kill(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def sql(self, script: str, database: str = "postgres") -> str:
        """What the statements print: a line for each row, with `|` between its columns."""
        command = [_program("psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only"]
        command += ["--set=ON_ERROR_STOP=1", f"--host={self.host}", f"--port={self.port}"]
        command += [f"--username={self.user}", f"--dbname={database}"]
        environment = {"PGPASSWORD": self.password, "PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(
            command, input=script, env=environment, capture_output=True, encoding="utf-8"
        )
        if done.returncode != 0:
            raise RuntimeError(f"psql failed:\n{done.stderr[-3000:]}")
        return done.stdout

    def __enter__(self) -> Self:
        try:
            self.start()
            self.await_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
