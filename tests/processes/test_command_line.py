import json
import signal
import subprocess

import pytest

from nodes import PATIENCE, QUIPU, free_base_port, quipu


def objects(ran):
    return [json.loads(line) for line in ran.stdout.splitlines()]


def test_records_are_appended_read_and_trimmed(shared, node, book):
    seqs = shared.run("log", "append", book, "one", "two", "--tag", "t").stdout.split()
    seqs += shared.run("log", "append", book, stdin=b"three\n\nfive").stdout.split()
    assert node.read_all(book) == list(zip(seqs, ["one", "two", "three", "", "five"]))
    assert shared.run("log", "read", book, "--tag", "t").stdout == "one\ntwo\n"
    assert objects(shared.run("log", "read", book, "--json")) == node.page(book)["records"]
    assert shared.run("log", "tail", book, "-n", 1, "--no-follow").stdout == "five\n"
    shared.run("log", "trim", book, "--before", seqs[2])
    assert shared.run("log", "read", book, "--reverse").stdout == "five\n\nthree\n"
    assert "trimmed" in shared.run("log", "read", book, "--from", seqs[0], status=1).stderr


def test_books_are_listed_limited_and_deleted(shared, node, book):
    def listed():
        return [each["name"] for each in objects(shared.run("log", "list", "--json"))]

    node.append(book)
    assert book in listed()
    shared.run("log", "retention", book, "--max-age", "7d")
    assert node.get(f"/v1/books/{book}/retention").json()["max_age"] == "7d"
    shared.run("log", "delete", book)
    assert book not in listed()


def test_many_lines_keep_their_order(shared, book):
    lines = "".join(f"{number}\n" for number in range(50_000))
    shared.run("log", "append", book, stdin=lines.encode())
    assert shared.run("log", "read", book).stdout == lines


def test_a_failed_guard_is_an_error_on_standard_error(shared, book):
    shared.run("log", "append", book, "x", "--if-last", 0)
    ran = shared.run("log", "append", book, "y", "--if-last", 0, "--json", status=1)
    assert (ran.stdout, json.loads(ran.stderr)["code"]) == ("", "condition_failed")


def test_tail_follows_new_records(node, book):
    node.append(book, "old")
    command = ["timeout", str(PATIENCE), QUIPU, "log", "tail", book, "--url", node.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:
        try:
            assert tail.stdout.readline() == b"old\n"
            node.append(book, "new")
            assert tail.stdout.readline() == b"new\n"
        finally:
            tail.terminate()


def test_status_and_actors_describe_the_cluster(shared):
    (status,) = objects(shared.run("status", "--json"))
    assert [each["name"] for each in status["colors"]] == ["main", "blue"]
    for word in ["n1", "n2", "n3", "main", "blue"]:
        assert word in shared.run("status").stdout
    assert "main/sequencer/0" in shared.run("actors").stdout
    assert objects(shared.run("actors", "n2/gateway", "--json"))[0]["node"] == "n2"
    assert "n9/gateway" in shared.run("actors", "n9/gateway", status=1).stderr


def test_bench_leaves_what_it_counted_in_the_log(shared, node, book):
    (report,) = objects(
        shared.run("bench", "append", "--book", book, "--size", 64, "--count", 3000, "--json")
    )
    assert (report["ops"], report["errors"]) == (3000, 0)
    assert report["ops_per_s"] > 0
    assert 0 < report["p50_us"] <= report["p99_us"]
    assert len(node.page(book, limit=10000)["records"]) == 3000


@pytest.mark.parametrize("kind", ["read", "replay"])
def test_read_benchmarks_run(shared, kind):
    (report,) = objects(shared.run("bench", kind, "--records", 500, "--count", 20, "--json"))
    assert report["errors"] == 0


@pytest.mark.parametrize("drill", [["swap", "main"], ["crash", "main/sequencer/0"]], ids=" ".join)
def test_a_drill_verifies_its_workload(cluster, drill):
    term = cluster["n1"].color()["term"]
    (report,) = objects(cluster.run("drill", *drill, "--rounds", 2, "--json"))
    assert report["verified"]
    assert len(report["rounds"]) == 2
    assert cluster["n1"].color()["term"] >= term + 2


def test_a_drill_fails_when_it_misses_its_budget(cluster):
    ran = cluster.run("drill", "swap", "main", "--budget", "1us", "--json", status=1)
    assert objects(ran)[0]["within_budget"] is False


def test_a_command_names_the_node_that_it_cannot_reach():
    address = f"127.0.0.1:{free_base_port()}"
    assert address in quipu("status", "--url", address, "--timeout", "200ms", status=1).stderr


def test_a_mistake_in_the_arguments_has_its_own_status():
    assert "--tagg" in quipu("log", "read", "book", "--tagg", "t", status=2).stderr


def test_init_never_overwrites(make_cluster):
    cluster = make_cluster()
    before = cluster.config.read_text()
    quipu("init", "--dir", cluster.folder, status=1)
    assert cluster.config.read_text() == before


def test_the_demo_succeeds():
    assert "kill" in quipu("demo").stdout.lower()


def run_dev(cluster, use):
    with subprocess.Popen([QUIPU, "dev", "--dir", cluster.folder], stdout=subprocess.PIPE) as dev:
        try:
            assert b"ready" in dev.stdout.readline()
            use()
        finally:
            dev.send_signal(signal.SIGINT)
            assert dev.wait(PATIENCE) == 0
    for node in cluster.nodes:
        with pytest.raises(ConnectionRefusedError):
            node.connect()


def test_dev_keeps_its_data_and_stops_its_nodes(make_cluster):
    cluster = make_cluster()
    found = []
    run_dev(cluster, lambda: cluster["n1"].append("kept", "kept"))
    run_dev(cluster, lambda: found.extend(cluster["n3"].read("kept")))
    assert found == ["kept"]
