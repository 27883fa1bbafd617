"""A user's program, which test_package.py type-checks against the installed wheel.

Under --strict an ignore that is not needed is an error, so each one here shows a mistake caught.
"""

from typing import TypedDict, assert_type

from quipu import (
    Async,
    AsyncFlowContext,
    AsyncQuipu,
    Blocking,
    FlowContext,
    LogRecord,
    Quipu,
    Store,
    Transaction,
    flow,
)


class Account(TypedDict):
    balance: int


async def price(key: str) -> int:
    return len(key)


@flow("plain")
def plain(ctx: FlowContext, city: str) -> int:
    assert_type(ctx.lock(city), bool)
    return assert_type(ctx.step("price", lambda step: step.quipu.book(city).append("").seq), int)


@flow("awaiting")
async def awaiting(ctx: AsyncFlowContext, city: str) -> str:
    ctx.undo("price", lambda step: step.quipu.book(city).delete())
    assert_type(await ctx.step("price", lambda step: price(step.key)), int)
    assert_type(await ctx.step("key", lambda step: step.key), str)
    assert_type(await ctx.transaction(lambda tx: tx.call(plain, city)), int)
    return city


def blocking(quipu: Quipu) -> None:
    bank: Store[Blocking, Account] = quipu.store("bank")
    assert_type(bank.get("ada", at=1), Account | None)
    assert_type(next(quipu.context().book("b").subscribe()), LogRecord)
    assert_type(quipu.flow(awaiting).run("r", "Lima"), str)
    assert_type(quipu.transaction(lambda tx: 1), int)
    bank.put("ada", {"balance": "much"})  # type: ignore[typeddict-item]
    quipu.flow(plain).start("r", 1)  # type: ignore[arg-type]


async def with_asyncio(quipu: AsyncQuipu) -> None:
    async def body(tx: Transaction[Async]) -> bool:
        return await tx.store("bank").get("ada") is None

    assert_type(await quipu.transaction(body), bool)
    assert_type(await quipu.flow(plain).result("r"), int)
    async for record in quipu.book("b").records():
        assert_type(record.seq, int)
    quipu.book("b").append("not awaited")  # type: ignore[unused-coroutine]
