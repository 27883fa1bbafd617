"""The benchmark's own rules. Run with `python3 -m unittest discover -s tests/bench`."""

import os
import signal
import tempfile
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path

from quipu_bench import comparisons, disk, footprint, supervision
from quipu_bench.cluster import figures
from quipu_bench.sandbox import Failed, require_space, sandbox
from quipu_bench.scenarios import SCENARIOS, SETS, choose
from quipu_bench.session import Failure, Figure, Measure
from quipu_bench.targets import TARGETS, Verdict, judge


def verdict(
    measure: Measure,
    values: Mapping[str, float],
    failures: Sequence[Failure] = (),
    others: Sequence[Figure] = (),
) -> Verdict:
    target = next(target for target in TARGETS if target.measure == measure)
    seen = [Figure(measure, system, value, [value], "") for system, value in values.items()]
    return judge(target, [*seen, *others], failures)


class Verdicts(unittest.TestCase):
    def test_appends_are_judged_against_the_fastest_peer(self) -> None:
        peers = {"etcd": 10, "Kafka, unsynced": 200, "Redis, unsynced": 100}
        self.assertEqual(verdict(comparisons.APPENDS, peers | {"Quipu": 399}).outcome, "missed")
        self.assertEqual(verdict(comparisons.APPENDS, peers | {"Quipu": 400}).outcome, "met")

    def test_latency_is_judged_against_etcd_alone(self) -> None:
        peers = {"etcd": 100, "Redis, synced": 900, "Redis, unsynced": 10}
        self.assertEqual(verdict(comparisons.LATENCY, peers | {"Quipu": 64}).outcome, "met")
        self.assertEqual(verdict(comparisons.LATENCY, peers | {"Quipu": 66}).outcome, "missed")

    def test_workflow_latency_is_judged_against_the_quickest_restate(self) -> None:
        values = {"Quipu": 40, "Restate, one node": 60, "Restate, three nodes": 100}
        self.assertEqual(verdict(comparisons.WORKFLOW_LATENCY, values).outcome, "missed")

    def test_the_disk_bounds_appends_but_is_no_peer(self) -> None:
        seen = [
            Figure(comparisons.APPENDS, "Quipu", 70, [70], ""),
            Figure(comparisons.APPENDS, "etcd", 10, [10], ""),
            Figure(disk.BOUND, disk.DISK, 100, [100], ""),
        ]
        targets = [target for target in TARGETS if target.measure == comparisons.APPENDS]
        self.assertEqual([judge(target, seen, []).ratio for target in targets], [7, 7, 0.7])

    def test_a_ratio_is_not_met_without_its_peer(self) -> None:
        self.assertEqual(verdict(comparisons.READS, {"Quipu": 1e9}).outcome, "no peer")

    def test_a_ratio_is_not_met_when_a_peer_failed(self) -> None:
        failures = [Failure("append", "Kafka, unsynced", "it crashed")]
        values = {"Quipu": 1000, "etcd": 10}
        self.assertEqual(verdict(comparisons.APPENDS, values, failures).outcome, "failed")

    def test_a_pause_is_judged_by_itself_whatever_etcd_does(self) -> None:
        self.assertEqual(verdict(comparisons.KILL_PAUSE, {"Quipu": 99}).outcome, "met")
        beside = {"Quipu": 100, "etcd": 1000}
        self.assertEqual(verdict(comparisons.KILL_PAUSE, beside).outcome, "missed")

    def test_later_swaps_are_judged_against_the_first(self) -> None:
        first = Figure(supervision.SWAP, "Quipu", 4, [4], "")
        later = verdict(supervision.SWAP_AFTER_TERMS, {"Quipu": 8}, others=[first])
        self.assertEqual((later.ratio, later.outcome), (2, "missed"))

    def test_any_write_of_an_idle_node_misses(self) -> None:
        self.assertEqual(verdict(footprint.IDLE_WRITES, {"Quipu": 0}).outcome, "met")
        self.assertEqual(verdict(footprint.IDLE_WRITES, {"Quipu": 4096}).outcome, "missed")

    def test_a_run_with_errors_has_no_figures(self) -> None:
        with self.assertRaisesRegex(Failed, "1 errors"):
            figures('{"ops_per_s": 500000, "errors": 1}')


class Choices(unittest.TestCase):
    def test_every_set_and_target_names_scenarios(self) -> None:
        named = {name for members in SETS.values() for name in members}
        named |= {target.scenario for target in TARGETS}
        self.assertLessEqual(named, {scenario.name for scenario in SCENARIOS})

    def test_the_orders_are_measured_beside_the_peers_and_the_disk(self) -> None:
        names = [scenario.name for scenario in choose(["orders"])]
        self.assertEqual(names, ["append", "disk", "latency", "orders"])


class Sandboxes(unittest.TestCase):
    def setUp(self) -> None:
        self.parent = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_an_interrupt_leaves_no_data_and_no_process_even_a_stopped_one(self) -> None:
        with self.assertRaises(KeyboardInterrupt), sandbox(self.parent) as box:
            running, stopped = box.serve("sleep", 600), box.serve("sleep", 600)
            box.strike(stopped, signal.SIGSTOP)
            raise KeyboardInterrupt
        self.assertEqual(list(self.parent.iterdir()), [])
        for server in (running, stopped):
            self.assertRaises(ProcessLookupError, os.kill, server.pid, 0)

    def test_a_server_that_ends_fails_the_measurement_with_its_last_words(self) -> None:
        with sandbox(self.parent) as box, self.assertRaisesRegex(Failed, "3: port in use"):
            box.serve("sh", "-c", "echo port in use >&2; exit 3")
            box.run("sleep", 600)

    def test_too_little_disk_is_refused(self) -> None:
        with self.assertRaisesRegex(Failed, "GB free"):
            require_space(self.parent, 1e18)
