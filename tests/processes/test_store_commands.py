"""`quipu store`, its benchmarks, and the Retwis example."""

import json
import subprocess
from pathlib import Path

import pytest

from nodes import MIB, PATIENCE, QUIPU

LINES = ['{"key":"a","value":18446744073709551616}', '{"key":"é/b","value":{"s":"\\u00e9\\n"}}']


@pytest.fixture
def store(shared, book):
    """Runs a `quipu store` command on the test's own store."""
    return lambda verb, *rest, **options: shared.run("store", verb, book, *rest, **options)


def contents(exported):
    return [(each["key"], each["value"]) for each in map(json.loads, exported.splitlines())]


def test_objects_are_written_and_read(shared, book, store):
    version = store("put", "k", '{"n": 1}').stdout.strip()
    assert store("patch", "k", "--merge", stdin=b'{"m": 2}').stdout == '{"n":1,"m":2}\n'
    assert "read it again" in store("put", "k", "1", "--if-version", version, status=1).stderr
    assert store("get", "k", "--at", version).stdout == '{"n": 1}\n'
    assert len(store("versions", "k").stdout.splitlines()) == 2
    steps = {"steps": [{"op": "put", "store": book, "key": "l", "value": 1}]}
    assert json.loads(shared.run("store", "transact", json.dumps(steps)).stdout)["seq"]
    store("delete", "k")
    assert store("list").stdout == "l\n"
    assert "no object" in store("get", "k", status=1).stderr
    assert json.loads(store("settings", "--history", "1h", "--json").stdout)["history"] == "1h"


def test_watch_prints_the_object_and_each_new_version_and_resumes(node, book, store):
    def watch(*options):
        command = [QUIPU, "store", "watch", book, "k", "--json", "--url", node.url, *options]
        return subprocess.Popen(["timeout", str(PATIENCE), *command], stdout=subprocess.PIPE)

    def next_value(watcher):
        return json.loads(watcher.stdout.readline()).get("value", "deleted")

    first = store("put", "k", "1").stdout.strip()
    with watch() as watcher:
        assert next_value(watcher) == 1
        store("put", "other", "0")
        store("put", "k", "2")
        store("delete", "k")
        assert [next_value(watcher), next_value(watcher)] == [2, "deleted"]
        watcher.terminate()
    with watch("--after", first) as watcher:
        assert [next_value(watcher), next_value(watcher)] == [2, "deleted"]
        watcher.terminate()


@pytest.mark.parametrize(
    "saved",
    ["{}\n{}\n", "{}\n{}", "{}\r\n{}\r\n", "\ufeff{}\n{}\n", "\ufeff\r\n{}\n\n \t\n{} \n\n"],
)
def test_a_file_loads_the_same_however_it_was_saved(store, tmp_path, saved):
    file = tmp_path / "objects.jsonl"
    file.write_bytes(saved.format(*LINES).encode())
    assert "Imported 2 objects" in store("import", file).stderr
    exported = store("export").stdout
    assert contents(exported) == contents("\n".join(LINES))
    assert '"value":{"s":"\\u00e9\\n"}' in exported


@pytest.mark.parametrize("wrong", [b"{", b'{"key":"c"}', b'{"key":"","value":1}', b"\xff", None])
def test_an_import_stops_at_the_line_that_it_names(store, wrong):
    lines = [LINES[0].encode(), b"", wrong or b"1" * 2 * MIB, LINES[1].encode()]
    assert "line 3" in store("import", stdin=b"\n".join(lines), status=1).stderr
    assert store("list").stdout == "a\n"


def test_an_export_of_many_pages_and_the_largest_documents_imports_again(shared, book, store):
    objects = [(f"{key:04}", "x" * (MIB - 2) if key < 5 else key) for key in range(2500)]
    lines = (json.dumps({"key": key, "value": value}) for key, value in objects)
    store("import", stdin="\n".join(lines).encode())
    shared.run("store", "import", f"{book}@blue", stdin=store("export").stdout.encode())
    assert contents(shared.run("store", "export", f"{book}@blue").stdout) == objects


@pytest.mark.parametrize("load", ["put", "get", "transfer", "increment", "cold"])
def test_each_benchmark_runs(shared, book, load):
    keys = ["--keys", 1000] if load in ("put", "get", "transfer") else []
    ran = shared.run("bench", "store", load, "--store", book, "--count", 50, "--json", *keys)
    assert {"ops": 50, "errors": 0}.items() <= json.loads(ran.stdout).items()


@pytest.mark.parametrize("views", ["off", "cache", "backup"])
def test_retwis_runs(node, views):
    program = Path(QUIPU).with_name("example_retwis")
    shape = ["--users", "10", "--follows", "5", "--threads", "4", "--seconds", "0.3"]
    command = [program, "--url", node.url, "--views", views, "--json", *shape]
    ran = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True)
    assert json.loads(ran.stdout)["ops"] > 0
