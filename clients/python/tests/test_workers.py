"""Deployments, leases, limits and stopping."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from flavours import Gate, raises
from nodes import eventually
from quipu import Quipu, Retry, RunError, flow


def stepping(flavour, name, steps, **options):
    @flavour.flow(name, **options)
    def code(ctx, _):
        done = [ctx.step(step, lambda _, step=step: step) for step in steps]
        ctx.signal("go")
        return done

    return code


def start_waiting(runs, id):
    runs.start(id, None)
    eventually(
        lambda: runs.describe(id).steps[-1:] and runs.describe(id).steps[-1].name == "go", id
    )


def test_swapped_steps_halt_a_run_until_the_rollback(quipu, flavour, name):
    runs, original = quipu.flow(name), stepping(flavour, name, ["hotel", "flight"])
    worker = quipu.work([original])
    start_waiting(runs, "r")
    worker.stop()
    worker = quipu.work([stepping(flavour, name, ["flight", "hotel"])])
    runs.signal("r", "go")
    with pytest.raises(RunError, match="is halted") as halted:
        runs.result("r")
    assert "hotel" in str(halted.value) and "flight" in str(halted.value)
    worker.stop()
    quipu.work([original])
    eventually(lambda: runs.describe("r").status == "done", "the rollback to help")
    assert runs.result("r") == ["hotel", "flight"]


def test_a_run_stays_on_its_version_unless_it_is_moved(quipu, flavour, name):
    name = f"{name}@blue"
    runs = quipu.flow(name)
    worker = quipu.work([stepping(flavour, name, ["old"], version="v1")])
    start_waiting(runs, "old")
    start_waiting(runs, "moved")
    worker.stop()
    old = stepping(flavour, name, ["old"], version="v1", draining=True)
    quipu.work([old, stepping(flavour, name, ["new"], version="v2")])
    runs.start("new", None)
    runs.resume("moved", version="v2")
    for id in ["old", "new", "moved"]:
        runs.signal(id, "go")
    assert [runs.result(id) for id in ["old", "new"]] == [["old"], ["new"]]
    with pytest.raises(RunError, match="is halted"):
        runs.result("moved")


def test_a_kept_run_goes_on_without_a_replay(quipu, flavour, name):
    calls = []

    @flavour.flow(name)
    def napping(ctx, _):
        calls.append(ctx.run_id)
        return [ctx.sleep("5ms") or ctx.step("step", lambda _, n=n: n) for n in range(5)]

    quipu.work([napping])
    assert quipu.flow(napping).run("r", None) == list(range(5))
    assert calls == ["r"]


def test_large_results_and_a_long_history_come_through(quipu, flavour, name):
    @flavour.flow(name)
    def bulky(ctx, _):
        parts = ctx.gather(*[lambda: ctx.step("part", lambda _: "x" * 900_000)] * 8)
        ctx.sleep("1ms")
        return sum(map(len, parts))

    quipu.work([bulky], keep=0)
    assert quipu.flow(bulky).run("r", None) == 8 * 900_000


def test_a_lease_is_renewed_while_a_body_runs(flavour, cluster, serve, name):
    gate, renewals = Gate(), []

    def count(request):
        if gate.reached.is_set() and b'"commands":[]' in request.body:
            renewals.append(request)
        return request.forward(cluster.nodes[0])

    slow = flavour.flow(name)(lambda ctx, _: ctx.step("slow", gate))
    quipu = flavour.connect(serve(count))
    quipu.work([slow], lease="300ms")
    quipu.flow(slow).start("r", None)
    eventually(lambda: len(renewals) > 3, "renewals")
    gate.opened.set()
    assert quipu.flow(slow).result("r") is None


def test_a_full_worker_takes_more_once_it_has_room(quipu, flavour, name):
    gate = Gate()
    held = flavour.flow(name)(lambda ctx, _: ctx.step("held", gate))
    quipu.work([held], concurrency=1)
    runs = quipu.flow(held)
    runs.start("first", None)
    gate.await_reached()
    assert runs.start("second", None, wait="100ms").status == "pending"
    gate.opened.set()
    assert runs.result("second") is None


def test_stopping_lets_a_body_end_and_hands_the_run_over(quipu, flavour, name):
    gate, ran = Gate(), []

    def deployed(label):
        @flavour.flow(name)
        def code(ctx, _):
            ctx.step("first", lambda _: ran.append(label) or gate())
            ctx.step("second", lambda _: ran.append(label))

        return quipu.work([code], lease="1h")

    worker, runs = deployed("old"), quipu.flow(name)
    runs.start("r", None)
    gate.await_reached()
    with ThreadPoolExecutor() as threads:
        stopped = threads.submit(worker.stop)
        assert not wait([stopped], timeout=0.2).done
        gate.opened.set()
    worker.wait()
    deployed("new")
    runs.result("r")
    assert ran[0] == "old" and len(ran) == 2


def test_a_refused_report_crashes_only_its_own_run(flavour, cluster, serve, name):
    def refuse_marked(request):
        if b"marked" not in request.body:
            return request.forward(cluster.nodes[0])
        return 400, b'{"code": "invalid", "message": "no"}', {"Content-Type": "application/json"}

    errors, quipu = [], flavour.connect(serve(refuse_marked))
    code = flavour.flow(name)(lambda ctx, _: {"bad": "marked"}.get(ctx.run_id))
    runs = quipu.flow(code)
    runs.start("bad", None)
    runs.start("good", None)
    quipu.work([code], on_error=errors.append)
    assert runs.result("good") is None
    assert eventually(lambda: runs.describe("bad").error, "a crash").message == "no"
    assert errors[0].code == "invalid"


def test_a_worker_outlasts_replies_that_are_not_quipus(flavour, cluster, serve, name):
    errors, foreign = [], [(200, b"<html>", {}), (404, b"[1]", {})]

    def answer(request):
        is_poll = b'"take"' in request.body
        return foreign.pop() if is_poll and foreign else request.forward(cluster.nodes[0])

    quipu, code = flavour.connect(serve(answer)), flavour.flow(name)(lambda ctx, _: "whole")
    quipu.work([code], on_error=errors.append)
    assert quipu.flow(code).run("r", None) == "whole"
    assert ["is not Quipu" in each.message for each in errors] == [True, True]


def test_a_lack_of_threads_costs_a_step_no_try(urls, name, monkeypatch):
    def refuse(*_):
        raise RuntimeError("cannot schedule new futures after interpreter shutdown")

    code = flow(name)(lambda ctx, _: ctx.step("once", lambda _: 1, retry=Retry(attempts=1)))
    with Quipu(urls) as quipu:
        monkeypatch.setattr(ThreadPoolExecutor, "submit", refuse)
        quipu.work([code])
        runs = quipu.flow(code)
        runs.start("r", None)
        eventually(lambda: runs.describe("r").error, "a crash")
        monkeypatch.undo()
        assert runs.result("r") == 1


def test_a_worker_that_cannot_work_is_refused(quipu, flavour):
    main, blue = (flavour.flow(each)(lambda ctx, _: None) for each in ["a", "b@blue"])
    for flows in [[], [main, blue]]:
        with raises("invalid", "all of one color"):
            quipu.work(flows)
    with raises("invalid", "concurrency"):
        quipu.work([main], concurrency=0)
