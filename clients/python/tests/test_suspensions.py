"""What a workflow function cannot swallow, and what it may wait for."""

import asyncio
import contextlib
import gc
import weakref

import pytest

from nodes import eventually
from quipu import Quipu, RunError, Terminal, flow


@pytest.fixture
def quipu(urls):
    with Quipu(urls) as client:
        yield client


def swallowing(ctx, effects):
    try:
        return ctx.signal("go")
    except:  # noqa: E722
        return ctx.step("except", lambda _: effects.append("except"))
    finally:
        ctx.step("finally", lambda _: effects.append("finally"))


async def swallowing_async(ctx, effects):
    try:
        return await ctx.signal("go")
    except:  # noqa: E722
        return await ctx.step("except", lambda _: effects.append("except"))
    finally:
        await ctx.step("finally", lambda _: effects.append("finally"))


def failing(ctx, effects):
    ctx.undo("undo", lambda _: effects.append("undo"))
    try:
        value = ctx.signal("go")
    except BaseException as error:
        raise Terminal("interrupted") from error
    ctx.step("finally", lambda _: effects.append("finally"))
    return value


def stubborn(ctx, effects):
    while True:
        with contextlib.suppress(BaseException):
            value = ctx.signal("go")
            ctx.step("finally", lambda _: effects.append("finally"))
            return value


async def stubborn_async(ctx, effects):
    while True:
        with contextlib.suppress(BaseException):
            value = await ctx.signal("go")
            await ctx.step("finally", lambda _: effects.append("finally"))
            return value


def with_effects(code, effects):
    async def awaiting(ctx, _):
        return await code(ctx, effects)

    return awaiting if asyncio.iscoroutinefunction(code) else lambda ctx, _: code(ctx, effects)


# Python complains when it collects a function that refuses to end.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("code", [swallowing, swallowing_async, failing, stubborn, stubborn_async])
def test_no_handler_swallows_a_suspension(quipu, name, code, keep):
    effects, runs = [], quipu.flow(name)
    quipu.work([flow(name)(with_effects(code, effects))], keep=keep)
    runs.start("r", None)
    eventually(lambda: runs.describe("r").status == "waiting", "the suspension")
    assert effects == []
    runs.signal("r", "go", "signalled")
    assert runs.result("r") == "signalled"
    assert effects == ["finally"]
    assert [each.name for each in runs.describe("r").steps] == ["go", "finally"]
    gc.collect()


def test_only_the_kept_suspended_runs_stay_in_memory(flavour, urls, name):
    class Local:
        pass

    alive = weakref.WeakSet()

    @flavour.flow(name)
    def waiting(ctx, _):
        local = Local()
        alive.add(local)
        ctx.signal("never")

    quipu = flavour.connect(urls)
    quipu.work([waiting], keep=2)
    runs = quipu.flow(waiting)
    for id in "abcdef":
        runs.start(id, None)
    eventually(lambda: len(list(runs.list(status="waiting"))) == 6, "every suspension")
    eventually(lambda: gc.collect() >= 0 and len(alive) == 2, "four runs to be freed")


def test_asyncio_combines_operations(quipu, name):
    async def echo(step):
        await asyncio.sleep(0.001)
        return step.key[-1]

    @flow(name)
    async def combining(ctx, _):
        timer = asyncio.create_task(ctx.sleep("1h"))
        both = await asyncio.gather(ctx.step("a", echo), ctx.step("b", echo))
        timer.cancel()
        await ctx.sleep("1ms")
        async with asyncio.TaskGroup() as group:
            group.create_task(ctx.sleep("1h"))
            group.create_task(ctx.step("".join(both), lambda _: object()))

    quipu.work([combining], keep=0)
    with pytest.raises(RunError, match="is failed: the value is not JSON") as failed:
        quipu.flow(combining).run("r", None)
    assert failed.value.run.steps[-1].name == "12"


@pytest.mark.parametrize(
    "wait",
    [lambda: asyncio.sleep(1), lambda: asyncio.to_thread(int), lambda: asyncio.Event().wait()],
    ids=["timer", "thread", "event"],
)
def test_waiting_for_anything_else_shows_as_the_runs_error(quipu, name, wait):
    @flow(name)
    async def impure(ctx, _):
        await wait()

    quipu.work([impure])
    runs = quipu.flow(impure)
    runs.start("r", None)
    error = eventually(lambda: runs.describe("r").error, "a crash")
    assert "may wait only for ctx operations" in error.message
