"""Nodes are killed, paused and stopped under load. Nothing is lost or doubled."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from nodes import MIB, PATIENCE, QUIPU, eventually, finish, records_of
from workload import Workload


@pytest.mark.parametrize("size", [1, 3, 5])
def test_everything_survives_the_death_of_every_node(make_cluster, size):
    cluster = make_cluster(size).start()
    with Workload(cluster.nodes, retries=True) as load:
        for _ in range(2):
            cluster.kill()
            cluster.start()
            load.await_progress()
    load.check(cluster.nodes)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_clients_see_no_error_as_other_nodes_go_and_return(cluster, ending):
    primary = cluster.primary()
    witness = cluster.others(primary)[0]
    with Workload([witness]) as load:
        for victim in [primary, *cluster.others(primary, witness)]:
            getattr(victim, ending)()
            load.await_progress()
            eventually(lambda: witness.color()["failures_tolerated"] == 0, "the loss to show")
            assert [each["up"] for each in witness.status()["nodes"]].count(False) == 1
            cluster.start()
    load.check(cluster.nodes)


def test_five_nodes_go_on_without_two(make_cluster):
    cluster = make_cluster(5, colors="[color.main]\ncopies = 5").start()
    primary = cluster.primary()
    second, *survivors = cluster.others(primary)
    with Workload(survivors) as load:
        primary.kill()
        second.kill()
    load.check(survivors)


def test_nodes_killed_again_and_again_converge(cluster):
    chance = random.Random(7)
    with Workload(cluster.nodes, retries=True) as load:
        for _ in range(8):
            victims = chance.sample(cluster.nodes, chance.choice([1, 1, 2]))
            for victim in victims:
                victim.kill()
                victim.start()
            load.await_progress(chance.randrange(1, 10))
    cluster.await_whole()
    load.check(cluster.nodes)


def test_a_pipelining_client_appends_once_and_in_order_when_its_node_dies(cluster, tmp_path):
    first, witness, _ = cluster.nodes
    lines = [str(number) for number in range(100_000)]
    urls = ",".join(node.url for node in cluster.nodes)
    command = [QUIPU, "log", "append", "lines", "--url", urls, "--timeout", f"{PATIENCE}s"]
    with (
        (tmp_path / "seqs").open("w+") as seqs,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=seqs, text=True) as client,
    ):
        print(*lines[:60_000], sep="\n", file=client.stdin, flush=True)
        first.kill()
        client.communicate("\n".join(lines[60_000:]), 2 * PATIENCE)
        assert client.returncode == 0
        seqs.seek(0)
        assert witness.read_all("lines") == list(zip(seqs.read().split(), lines, strict=True))


@pytest.mark.parametrize("rejoined", [False, True], ids=["at once", "once it has rejoined"])
def test_a_record_keeps_its_seqnum_when_a_follower_restarts_and_the_primary_dies(
    cluster, book, rejoined
):
    primary = cluster.primary()
    follower, other = cluster.others(primary)
    seq = primary.append(book, "kept")
    follower.kill()
    follower.start()
    if rejoined:
        cluster.await_whole()
    primary.kill()
    if not rejoined:
        # A restarted node's answer to a seal is unsure, so the term may wait for a third answer.
        follower.await_alive()
        primary.start()
    for node in [follower, other]:
        node.await_ready()
        assert node.read_all(book) == [(seq, "kept")]


def test_the_term_moves_away_from_a_paused_node(cluster):
    primary = cluster.primary()
    with Workload(cluster.others(primary)) as load:
        primary.pause()
        load.await_progress()
        primary.resume()
        cluster.await_whole()
    load.check(cluster.nodes)


def test_a_primary_that_was_paused_never_answers_with_an_old_value(cluster, book):
    primary = cluster.primary()
    primary.append(book, "old")
    primary.pause()
    cluster.others(primary)[0].append(book, "new")
    waiting = primary.send("GET", f"/v1/books/{book}/tail")
    primary.resume()
    reply = finish(waiting)
    assert reply.status == 503 or reply.json()["data"] == "new"


def test_all_nodes_read_the_same_after_overlapping_pauses_and_a_crash(cluster, book):
    a, b, c = cluster.nodes
    c.pause()
    first = a.append(book, "first")
    b.kill()
    a.pause()
    c.resume()
    b.start()
    b.await_alive()
    key = {"Idempotency-Key": "second"}
    waiting = c.send("POST", records_of(book), "second", key)
    a.resume()
    finish(waiting)
    cluster.await_whole()
    second = c.append(book, "second", key)
    for node in cluster.nodes:
        assert node.read_all(book) == [(first, "first"), (second, "second")]


def test_without_a_majority_a_node_says_so_and_a_retry_takes_effect_once(cluster, book):
    node, *others = cluster.nodes
    node.append(book, "before")
    for other in others:
        other.pause()
    key = {"Idempotency-Key": "retried"}
    with ThreadPoolExecutor() as pool:
        write = pool.submit(node.post, records_of(book), "retried", key)
        read = pool.submit(node.get, records_of(book))
        eventually(lambda: node.color()["waiting_for"], "the color to say that it waits")
        node.get("/readyz").error(503, "unavailable")
        assert node.answers("/healthz")
        assert node.read(book, consistency="stale") == ["before"]
    read.result().error(503, "unavailable")
    outcome = write.result()
    outcome.error(outcome.status, {503: "unavailable", 504: "outcome_unknown"}[outcome.status])
    for other in others:
        other.resume()
    cluster.await_whole()
    assert len({each.append(book, "retried", key) for each in cluster.nodes}) == 1
    assert node.read(book) == ["before", "retried"]


def test_a_key_outlives_the_node_that_took_it(cluster, book):
    primary = cluster.primary()
    key = {"Idempotency-Key": "lost reply"}
    seq = primary.append(book, "once", key)
    primary.kill()
    assert cluster.others(primary)[0].append(book, "once", key) == seq
    cluster.start()
    assert primary.append(book, "once", key) == seq
    assert primary.read(book) == ["once"]


def test_records_at_the_limit_reach_a_node_that_was_behind(cluster, book):
    first, second, behind = cluster.nodes
    behind.kill()
    bodies = [letter * MIB for letter in "abcdefghijklmnopqrst"]
    seqs = [first.append(book, body) for body in bodies]
    cluster.start()
    first.kill()
    second.await_ready()
    assert behind.read_all(book) == list(zip(seqs, bodies))


def test_a_cluster_stopped_cleanly_starts_again_without_one_node(cluster, book):
    seq = cluster["n1"].append(book, "kept")
    for node in cluster.nodes:
        node.terminate()
    for node in cluster.nodes[1:]:
        node.start()
    cluster["n3"].await_ready()
    assert cluster["n3"].read_all(book) == [(seq, "kept")]


def test_an_idle_cluster_stops_writing(cluster):
    cluster["n1"].append("book")

    def quiet_for_a_while():
        before = [node.metric("journal_syncs_total") for node in cluster.nodes]
        cluster["n2"].read("silent", wait="1500ms")
        return before == [node.metric("journal_syncs_total") for node in cluster.nodes]

    eventually(quiet_for_a_while, "the journals to rest")
