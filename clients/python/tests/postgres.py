"""Debian's PostgreSQL, in a scratch folder and on a private socket."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from nodes import PATIENCE, eventually

# PostgreSQL refuses to run as root.
ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def accepts(address):
    with contextlib.suppress(psycopg.OperationalError), psycopg.connect(address):
        return True
    return False


@contextlib.contextmanager
def running_postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    with tempfile.TemporaryDirectory(prefix="quipu-postgres-") as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT["user"])
        options = {"cwd": folder, **ACCOUNT}
        setup = "--pgdata=data --username=tests --auth=trust --no-sync --no-locale --encoding=UTF8"
        subprocess.run([programs / "initdb", *setup.split()], check=True, **options)
        listening = ["-k", folder, "-c", "listen_addresses="]
        server = subprocess.Popen(
            [programs / "postgres", "-D", "data", "-F", *listening], **options
        )
        try:
            address = f"host={folder} user=tests dbname=postgres"
            eventually(lambda: accepts(address), "PostgreSQL")
            yield address
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(PATIENCE)
