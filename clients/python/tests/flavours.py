"""Lets a test that is written in the blocking style drive the asyncio API as well."""

import asyncio
import inspect
import threading
import time

import pytest
from greenlet import getcurrent

from nodes import PATIENCE
from quipu import AsyncQuipu, Quipu, QuipuError, StepInfo, Transaction, flow
from quipu.drivers import Driven, LoopThread
from quipu.flows.fibers import FIBERS, on_fiber

LOOP = LoopThread("tests")


def on_a_fiber():
    return getcurrent().parent is not None


def awaited(work):
    return FIBERS.block(work) if on_a_fiber() else LOOP.block(work)


def iterated(items):
    async def following():
        return await anext(items, None)

    while (item := awaited(following())) is not None:
        yield item


def as_async(function):
    async def called(*arguments):
        return await on_fiber(function, *map(adapted, arguments))

    return called


def adapted(value):
    if inspect.iscoroutine(value):
        return adapted(awaited(value))
    if inspect.isasyncgen(value):
        return iterated(value)
    return Awaiting(value) if isinstance(value, Driven | Transaction | StepInfo) else value


class Awaiting:
    """Awaits what an asyncio object's methods give, and makes `async` functions of callbacks."""

    def __init__(self, target):
        self.target = target

    def __getattr__(self, name):
        found = getattr(self.target, name)
        if not inspect.ismethod(found):
            return adapted(found)

        def call(*arguments, **options):
            arguments = [as_async(each) if callable(each) else each for each in arguments]

            async def on_the_loop():
                return found(*arguments, **options)

            return adapted(
                found(*arguments, **options) if on_a_fiber() else LOOP.block(on_the_loop())
            )

        return call


class Plain:
    def __init__(self):
        self.clients = []

    def open(self, *arguments, **options):
        return Quipu(*arguments, **options)

    def connect(self, *arguments, **options):
        self.clients.append(self.open(*arguments, **options))
        return self.clients[-1]

    def flow(self, name, **options):
        return flow(name, **options)

    def close(self):
        for client in self.clients:
            client.close()


class Asyncio(Plain):
    def open(self, *arguments, **options):
        return Awaiting(AsyncQuipu(*arguments, **options))

    def flow(self, name, **options):
        return lambda code: flow(name, **options)(as_async(code))


class Gate:
    """Holds a step's body, of either flavour, until the test lets it through."""

    def __init__(self):
        self.reached = threading.Event()
        self.opened = threading.Event()

    def __call__(self, *_):
        self.reached.set()
        deadline = time.monotonic() + 2 * PATIENCE
        while not self.opened.is_set() and time.monotonic() < deadline:
            awaited(asyncio.sleep(0.01))

    def await_reached(self):
        assert self.reached.wait(PATIENCE)


def raises(code, match=None):
    return pytest.raises(QuipuError, match=match, check=lambda error: error.code == code)
