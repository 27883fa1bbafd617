"""The trip's process is killed at every point between two effects."""

import itertools
import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

from nodes import eventually
from processes import environment
from quipu import Quipu, RunError
from servers import SECRET, listen, url_of

FLAVOURS = ["blocking", "asyncio"]
AROUND_BOOKINGS = ["before hotel", "after hotel", "before flight", "after flight"]
AROUND_CANCELLING = ["before cancel", "after cancel"]


class Trip(NamedTuple):
    flavour: str
    point: str
    approved: bool

    @property
    def id(self):
        return f"{self.flavour}, {self.point}, {self.approved}"


class Agency:
    """Applies each key once, and can leave a trip's request hanging before or after its effect."""

    def __init__(self):
        self.requests = []
        self.applied = {}
        self.released = threading.Event()
        self.set_traps({})

    def set_traps(self, traps):
        self.released.set()
        self.traps, self.trapped, self.released = traps, set(), threading.Event()

    def answer(self, request):
        asked = json.loads(request.body)
        effect, trip = asked["effect"], asked["trip"]
        self.requests.append((trip, effect))
        if self.hangs(trip, f"before {effect}"):
            return None
        self.applied.setdefault(asked["key"], (trip, effect))
        return None if self.hangs(trip, f"after {effect}") else (200, effect.encode(), {})

    def hangs(self, trip, point):
        released = self.released
        if self.traps.get(trip) != point:
            return False
        self.trapped.add(trip)
        return released.wait()


class Stage:
    def __init__(self, name, urls, serve):
        self.name = name
        self.urls = urls
        self.agency = Agency()
        self.agency_url = serve(self.agency.answer)
        self.quipu = Quipu(urls)
        self.process = None
        # As on a platform, the address outlives each process, and calls wait for the next.
        self.listener = listen()

    def restart(self, host, traps, node=None):
        """Kills the process, and perhaps a node, and starts another with these traps."""
        if self.process:
            self.kill()
        elif "worker" not in host:
            self.register()
        if node:
            node.kill()
        self.agency.set_traps(traps)
        program = Path(__file__).with_name("trip_process.py")
        descriptor = self.listener.fileno()
        self.process = subprocess.Popen(
            [sys.executable, program, host, self.name, self.agency_url, str(descriptor)],
            env=environment(self.urls),
            stdin=subprocess.PIPE,
            pass_fds=[descriptor],
        )

    def register(self):
        for flavour in FLAVOURS:
            runs = self.quipu.flow(f"{self.name}-{flavour}")
            runs.set_endpoint(url_of(self.listener), secret=SECRET, timeout="1m")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def runs(self, trip):
        return self.quipu.flow(f"{self.name}-{trip.flavour}")

    def start(self, trip):
        self.runs(trip).start(trip.id, trip.id)
        if trip.point != "waiting":
            self.decide(trip)

    def decide(self, trip):
        self.runs(trip).signal(trip.id, "approved", trip.approved)

    def await_trapped(self, trip):
        def is_there():
            if trip.point == "waiting":
                return len(self.runs(trip).describe(trip.id).steps) == 3
            return trip.id in self.agency.trapped

        eventually(is_there, trip.id)

    def assert_whole(self, trip):
        if trip.approved:
            assert self.runs(trip).result(trip.id) == {"hotel": "hotel", "flight": "flight"}
        else:
            with pytest.raises(RunError, match="is failed: declined"):
                self.runs(trip).result(trip.id)
        effects = ["hotel", "flight"] if trip.approved else ["hotel", "flight", "cancel"]
        assert [
            effect for id, effect in [*self.agency.applied.values()] if id == trip.id
        ] == effects
        asked = [effect for id, effect in self.agency.requests if id == trip.id]
        assert trip.point == "waiting" or len(asked) > len(effects)


@pytest.fixture
def stage(name, cluster, serve):
    """Its clients begin at the primary's node."""
    primary = cluster.primary()
    made = Stage(name, [each.url for each in [primary, *cluster.others(primary)]], serve)
    yield made
    made.kill()
    made.agency.set_traps({})
    made.listener.close()
    made.quipu.close()


@pytest.mark.parametrize("node_dies", [False, True], ids=["alone", "with a node"])
@pytest.mark.parametrize("host", ["worker", "asyncio worker", "asgi", "lambda"])
def test_trips_killed_at_every_point_apply_each_effect_once(stage, cluster, host, node_dies):
    trips = [
        Trip(flavour, point, approved)
        for flavour, approved in itertools.product(FLAVOURS, [True, False])
        for point in [*AROUND_BOOKINGS, "waiting", *([] if approved else AROUND_CANCELLING)]
    ]
    stage.restart(host, {trip.id: trip.point for trip in trips})
    for trip in trips:
        stage.start(trip)
    for trip in trips:
        stage.await_trapped(trip)
    stage.restart(host, {}, cluster.primary() if node_dies else None)
    for trip in trips:
        if trip.point == "waiting":
            stage.decide(trip)
        stage.assert_whole(trip)


@pytest.mark.parametrize("host", ["worker", "asgi"])
def test_one_trip_killed_at_each_point_in_turn_applies_each_effect_once(stage, host):
    trips = [Trip(flavour, "everywhere", approved=False) for flavour in FLAVOURS]
    for trip in trips:
        stage.start(trip)
    for point in [*AROUND_BOOKINGS, *AROUND_CANCELLING]:
        stage.restart(host, {trip.id: point for trip in trips})
        for trip in trips:
            stage.await_trapped(trip)
    stage.restart(host, {})
    for trip in trips:
        stage.assert_whole(trip)
