"""The wheel, installed in a scratch environment, and the manual's examples run from there."""

import os
import re
import subprocess
import sys

import psycopg
import pytest

from processes import PACKAGE
from servers import SECRET

PRELUDE = """
import sys, psycopg

class Agency:
    def __init__(self, booking, cost):
        self.booking, self.cost = booking, cost
    def book(self, trip, key):
        return self.booking
    async def price(self, city):
        return self.cost

hotels, flights = Agency("H-17", 100), Agency("F-42", 200)
db = psycopg.connect(sys.argv[1], autocommit=True)
db.execute("CREATE TABLE applied (key text PRIMARY KEY)")
db.execute("CREATE TABLE items AS SELECT 'hat' id, false sold, 0::numeric version, 5 stock")
"""


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """The interpreter of an environment with the wheel, what it asks for, and psycopg."""
    folder = tmp_path_factory.mktemp("package")
    pip, python = [sys.executable, "-m", "pip"], folder / "venv" / "bin" / "python"
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, PACKAGE)
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    wanted = ["--constraint", PACKAGE / "requirements.txt", *folder.glob("quipu-*.whl"), "psycopg"]
    run(*pip, "--python", python, "install", "--no-compile", *wanted)
    return python


def test_the_manuals_examples_print_what_they_say(python, urls, postgres):
    manual = (PACKAGE.parents[1] / "docs" / "python.md").read_text()
    examples = "".join(re.findall(r"(?s)```python\n(.*?)```", manual))
    environment = {**os.environ, "QUIPU_URL": ",".join(urls), "QUIPU_SECRET": SECRET}
    ran = run(python, "-I", "-c", PRELUDE + examples, postgres, env=environment)
    assert ran.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", examples)
    assert ran.stderr == ""
    with psycopg.connect(postgres) as db:
        assert db.execute("SELECT sold, stock FROM items").fetchall() == [(True, 4)]


def test_a_users_type_checker_sees_both_flavours(python):
    program = PACKAGE / "tests" / "typed_program.py"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    run(*mypy, program, cwd=python.parent)
