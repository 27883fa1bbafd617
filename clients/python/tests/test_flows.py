"""Each operation of `ctx`, in both flavours, on a worker."""

import pytest

from flavours import Gate, raises
from nodes import eventually
from quipu import QuipuError, Retry, RunError, Terminal

QUICKLY = Retry(attempts=3, delay="1ms", factor=1.5, max_delay="5ms")


@pytest.fixture
def deploy(quipu, flavour, name):
    """Decorates a function as the flow `name`, on a worker that replays it at every wake."""

    def start(code, *others):
        defined = flavour.flow(name)(code)
        quipu.work([defined, *others], keep=0)
        return quipu.flow(defined)

    return start


def error_of(runs, id="r"):
    with pytest.raises(RunError) as ended:
        runs.result(id)
    return ended.value.run.error


def await_waiting(runs, id="r"):
    eventually(lambda: runs.describe(id).status == "waiting", "the run to wait")


def test_a_replay_sees_the_same_results_time_and_randomness(deploy):
    seen, bodies = [], []

    @deploy
    def runs(ctx, given):
        result = ctx.step("step", lambda step: bodies.append(step) or (given, step.key))
        seen.append((result, ctx.now(), ctx.random()))
        return [result[0], ctx.signal("go"), ctx.run_id]

    runs.start("a/b ..", 2**64 + 1)
    eventually(lambda: seen, "the first execution")
    await_waiting(runs, "a/b ..")
    runs.signal("a/b ..", "go", {"n": 2**53 + 1})
    assert runs.result("a/b ..") == [2**64 + 1, {"n": 2**53 + 1}, "a/b .."]
    assert len(bodies) == 1 and len(seen) > 1 and all(each == seen[0] for each in seen)
    run, (_, now, random) = runs.describe("a/b .."), seen[0]
    assert abs(now - run.created).total_seconds() < 600 and 0 <= random < 1
    assert run.steps[0].seq == bodies[0].seq
    assert [each.kind for each in runs.describe("a/b ..", from_=2).steps] == ["random", "signal"]


def test_a_step_is_retried_with_one_key_and_seq_until_no_try_is_left(deploy):
    tries = []

    @deploy
    def runs(ctx, _):
        ctx.step("flaky", lambda step: tries.append(step) or 1 / 0, retry=QUICKLY)

    runs.start("r", None)
    assert error_of(runs).code == "exhausted"
    assert [each.try_ for each in tries] == [1, 2, 3]
    assert len({(each.key, each.seq) for each in tries}) == 1
    assert "ZeroDivisionError" in runs.describe("r").steps[0].error.message


def test_terminal_errors_and_results_that_cannot_be_kept_are_not_retried(deploy):
    def decline(_):
        raise Terminal("no \ud800", code="declined")

    @deploy
    def runs(ctx, _):
        codes = []
        for body in [decline, lambda _: {1}, lambda _: "\ud800", lambda _: "x" * 2**20]:
            with pytest.raises(Terminal) as failed:
                ctx.step("step", body)
            codes.append(failed.value.code)
        return codes

    assert runs.run("r", None) == ["declined", "invalid", "invalid", "too_large"]
    assert {each.tries for each in runs.describe("r").steps} == {1}


def test_another_error_executes_the_run_again(deploy):
    errors = [SystemExit("gone"), KeyError("oops")]

    @deploy
    def runs(ctx, _):
        if errors:
            raise errors.pop()
        return "whole"

    assert runs.run("r", None) == "whole"


def test_branches_run_in_parallel_and_replay_in_their_first_order(deploy):
    slow, orders = Gate(), []

    @deploy
    def runs(ctx, _):
        order = []

        def branch(label, body):
            ctx.step(f"{label} 1", body)
            order.append(label)
            return ctx.step(f"{label} 2", lambda _: slow.opened.set() or label)

        results = ctx.gather(lambda: branch("slow", slow), lambda: branch("fast", lambda _: None))
        orders.append(order)
        return results, ctx.race(lambda: ctx.sleep("1h"), lambda: ctx.signal("go"))

    runs.start("r", None)
    eventually(lambda: orders, "both branches")
    await_waiting(runs)
    runs.signal("r", "go", "signalled")
    assert runs.result("r") == [["slow", "fast"], [1, "signalled"]]
    assert len(orders) > 1 and all(each == ["fast", "slow"] for each in orders)


def test_sleeps_end_and_signals_are_kept_or_time_out(deploy):
    @deploy
    def runs(ctx, _):
        ctx.signal("go")
        ctx.sleep("10ms")
        return [ctx.signal("early"), ctx.signal("early", timeout="10ms")]

    runs.start("r", None)
    runs.signal("r", "early", 1)
    runs.signal("r", "go")
    assert runs.result("r") == [1, None]


def test_children_give_results_and_errors_and_inherit_the_ticket(deploy, flavour, quipu, name):
    @flavour.flow(f"{name}-child")
    def child(ctx, given):
        if given is None:
            raise Terminal("nothing given")
        return ctx.step("read", lambda step: step.quipu.book(name).tail().text() + given)

    def parent(ctx, _):
        ctx.step("write", lambda step: step.quipu.book(name).append("written").seq)
        with pytest.raises(Terminal, match="nothing given"):
            ctx.call(child, None)
        return ctx.call(child, "!"), ctx.send(child.name, "?")

    called, sent = deploy(parent, child).run("r", None)
    assert (called, quipu.flow(child).result(sent)) == ("written!", "written?")
    assert quipu.flow(child).describe(sent).parent.id == "r"


def test_a_lock_has_one_holder(deploy, name):
    @deploy
    def runs(ctx, holds):
        if not holds:
            return ctx.lock(name, timeout="10ms")
        ctx.lock(name)
        ctx.signal("release")
        ctx.unlock(name)
        return ctx.signal("end")

    runs.start("r", True)
    eventually(lambda: len(runs.describe("r").steps) == 2, "the lock")
    assert runs.run("early", False) is False
    runs.signal("r", "release")
    eventually(lambda: len(runs.describe("r").steps) == 4, "the unlock")
    assert runs.run("late", False) is True


def test_store_and_queue_operations_happen_once_across_replays(deploy, quipu, name):
    @deploy
    def runs(ctx, receipt):
        store = ctx.store(name)
        store.put("k", {"n": 0})
        store.patch("k", [{"op": "increment", "path": "/n", "value": 1}])
        ctx.queue(name).ack(receipt)
        ctx.queue(name).push({"n": 1})
        ctx.sleep("10ms")
        store.delete("other")
        return store.merge("k", {"m": 2}), store.get("other")

    queue = quipu.queue(name)
    quipu.store(name).put("other", 1)
    queue.push("job")
    assert runs.run("r", queue.claim()[0].receipt) == [{"n": 1, "m": 2}, None]
    assert [each.json() for each in queue.peek(max=5)] == [{"n": 1}]
    assert queue.status().depth == 1


def test_transactions_span_calls_and_lose_no_update(deploy, flavour, quipu, name):
    @flavour.flow(f"{name}-add")
    def add(ctx, key):
        ctx.store(name).put(key, (ctx.store(name).get(key) or 0) + 1)

    def transfer(ctx, keys):
        def body(tx):
            for key in keys:
                tx.call(add, key)
            if len(keys) == 1:
                raise Terminal("rolled back")

        ctx.transaction(body)

    runs, inputs = deploy(transfer, add), {"1": "ab", "2": "ba", "3": "ab", "r": "a"}
    for id, keys in inputs.items():
        runs.start(id, keys)
    assert error_of(runs).message == "rolled back"
    assert [runs.result(id) for id in "123"] == [None] * 3
    assert [quipu.store(name).get(key) for key in "ab"] == [3, 3]


def test_cancelling_compensates_in_reverse_unless_it_is_forced(deploy):
    undone = []

    def refuse(_):
        raise Terminal("cannot be undone")

    @deploy
    def runs(ctx, _):
        ctx.undo("first", lambda _: undone.append(f"first of {ctx.run_id}"))
        ctx.undo("stubborn", refuse)
        ctx.undo("last", lambda _: undone.append(f"last of {ctx.run_id}"))
        ctx.signal("never")

    for id in ["forced", "r"]:
        runs.start(id, None)
        await_waiting(runs, id)
        runs.cancel(id, force=id == "forced")
    assert error_of(runs).code == "cancelled"
    assert undone == ["last of r", "first of r"]
    assert {each.id for each in runs.list(status="cancelled", limit=1)} == {"forced", "r"}


def test_a_compensation_may_return_anything(deploy):
    @deploy
    def runs(ctx, _):
        ctx.undo("undo", lambda _: object())
        raise Terminal("declined")

    runs.start("r", None)
    assert error_of(runs).message == "declined"
    assert runs.describe("r").steps[0].status == "done"


def test_using_ctx_in_a_body_shows_as_the_runs_error(deploy):
    @deploy
    def runs(ctx, _):
        ctx.step("outer", lambda _: ctx.sleep("1s"))

    runs.start("r", None)
    assert "inside a step's body" in eventually(lambda: runs.describe("r").error, "a crash").message


def test_a_run_id_belongs_to_one_input_and_settings_are_kept(quipu, name):
    runs = quipu.flow(f"{name}@blue")
    assert runs.start("r", 1).status == runs.start("r", 1, wait="1ms").status == "pending"
    with pytest.raises(QuipuError, check=lambda error: error.status == 409):
        runs.start("r", 2)
    with raises("absent"):
        runs.result("other")
    runs.set_retention("1h")
    assert runs.settings().retention == "1h"
