"""The C++ trip, whose bookings are records that honour idempotency keys."""

import signal
import subprocess

import pytest

from nodes import PATIENCE, QUIPU, eventually

BOOKED = ["hotel", "flight"]
REFUNDED = [*BOOKED, "flight-refund", "hotel-refund"]


@pytest.fixture
def hire(request):
    def start(cluster, *options):
        urls = ",".join(node.url for node in cluster.nodes)
        worker = subprocess.Popen(
            [QUIPU, "flow", "example", "--url", urls, "--lease", "300ms", *options],
            stdout=subprocess.PIPE,
            text=True,
        )
        request.addfinalizer(lambda: (worker.kill(), worker.communicate()))
        return worker

    return start


def begin(node, trip, answer=None):
    node.request("PUT", f"/v1/flows/trip/runs/{trip}", "{}").json(201)
    if answer is not None:
        node.post(f"/v1/flows/trip/runs/{trip}/signals/approved", answer).json()


def status_of(node, trip, **parameters):
    return node.get(f"/v1/flows/trip/runs/{trip}", **parameters).json()["status"]


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("effect", [*REFUNDED, "answer"])
def test_a_trip_killed_at_any_point_has_each_effect_once(shared, node, book, hire, side, effect):
    is_approved = "refund" not in effect
    begin(node, book, "true" if is_approved else "false")
    doomed = hire(shared, "--crash-at", f"{side}-{effect}")
    assert doomed.wait(PATIENCE) == -signal.SIGKILL
    replacement = hire(shared)
    assert status_of(node, book, wait="50s") == ("done" if is_approved else "failed")
    assert node.read("bookings", tag=book) == (BOOKED if is_approved else REFUNDED)

    replacement.terminate()
    asked = (doomed.stdout.read() + replacement.stdout.read()).splitlines()
    assert replacement.wait(PATIENCE) == 0
    repeated = [line for line in asked if f"the {effect} with" in line]
    assert len(set(repeated)) == (effect != "answer")
    if side == "after" and effect != "answer":
        assert len(repeated) >= 2


def test_a_cancelled_trip_is_refunded(shared, node, book, hire):
    begin(node, book)
    hire(shared)
    eventually(lambda: node.read("bookings", tag=book) == BOOKED, "the bookings")
    node.post(f"/v1/flows/trip/runs/{book}/cancel").json()
    assert status_of(node, book, wait="50s") == "cancelled"
    assert node.read("bookings", tag=book) == REFUNDED


def test_trips_end_whole_when_their_steward_and_a_worker_are_killed(cluster, hire):
    trips = [f"t{number}" for number in range(30)]
    steward = cluster[cluster.nodes[0].color()["steward"]]
    survivor = cluster.others(steward)[0]
    for trip in trips:
        begin(survivor, trip)
    doomed = hire(cluster)
    doomed.stdout.readline()
    steward.kill()
    doomed.kill()
    hire(cluster)
    for trip in trips:
        cluster.run("flow", "signal", "trip", trip, "approved", "--timeout", "50s")
    for trip in trips:
        assert status_of(survivor, trip, wait="50s") == "done"
        assert survivor.read("bookings", tag=trip) == BOOKED


def test_a_new_steward_reads_the_sleeping_runs_and_not_the_finished_ones(cluster):
    cluster.run("bench", "flow", "--sleeping", 200)
    cluster.run("bench", "flow", "--count", 6000, "--steps", 0, "--in-flight", 100)
    steward = cluster[cluster.nodes[0].color()["steward"]]
    survivor = cluster.others(steward)[0]
    steward.kill()
    listed = cluster.run("flow", "list", "bench-sleeping", "--timeout", "50s").stdout.splitlines()
    assert len(set(listed)) == 200
    assert all(line.startswith("waiting\t") for line in listed)
    heir = survivor.color()["steward"]
    state = survivor.get(f"/v1/actors/{heir}/flow").json()["state"]["colors"]["main"]
    assert (state["table_rows"], state["runs_in_memory"]) == (200, 0)
    assert state["table_logged_bytes"] < 500_000
