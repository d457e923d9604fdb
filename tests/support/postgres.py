"""A real PostgreSQL of the test's own, which it may stop and start."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.process import free_port

PASSWORD = "hunter2-sesame"
_AS_ROOT = os.name == "posix" and os.geteuid() == 0  # PostgreSQL refuses to run so.


def find_postgres():
    on_path = shutil.which("pg_ctl")
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return next((Path(each).parent for each in (on_path, *debians) if each), None)


class Postgres:
    def __enter__(self):
        self._folder, self._port = Path(tempfile.mkdtemp()), free_port()
        self.url = f"postgresql://reader:{PASSWORD}@127.0.0.1:{self._port}/postgres"
        (self._folder / "password").write_text(PASSWORD)
        if _AS_ROOT:
            shutil.chown(self._folder, "nobody")
        self._run("initdb", "-N", "-U", "reader", "-A", "scram-sha-256", "--pwfile", "password")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -F"
        self._run("pg_ctl", "start", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def connect(self, autocommit=True):
        return psycopg.connect(self.url, autocommit=autocommit)

    def _run(self, program, *arguments):
        subprocess.run(
            [find_postgres() / program, "-D", "data", *arguments],
            cwd=self._folder,
            user="nobody" if _AS_ROOT else None,
            stdout=subprocess.DEVNULL,
            check=True,
        )
