"""The process that test_trips.py kills.

Its arguments are the kind of host, a name for the flows, the URL of the agency that books hotels
and flights, and the descriptor of the socket on which a handler listens.
"""

import asyncio
import json
import os
import socket
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from quipu import AsgiHandler, AsyncQuipu, LambdaHandler, Quipu, Terminal, flow
from servers import SECRET, Uvicorn, function_url

host, name, agency, descriptor = sys.argv[1:]


def ask(effect, trip, key):
    body = json.dumps({"effect": effect, "trip": trip, "key": key}).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(agency, body) as reply:
        return reply.read().decode()


async def ask_async(*arguments):
    return await asyncio.get_running_loop().run_in_executor(THREADS, ask, *arguments)


@flow(f"{name}-blocking")
def blocking(ctx, trip):
    ctx.undo("hotel", lambda step: ask("cancel", trip, step.key))
    hotel = ctx.step("hotel", lambda step: ask("hotel", trip, step.key))
    flight = ctx.step("flight", lambda step: ask("flight", trip, step.key))
    if not ctx.signal("approved", timeout="3d"):
        raise Terminal("declined")
    return {"hotel": hotel, "flight": flight}


@flow(f"{name}-asyncio")
async def awaiting(ctx, trip):
    ctx.undo("hotel", lambda step: ask_async("cancel", trip, step.key))
    hotel = await ctx.step("hotel", lambda step: ask_async("hotel", trip, step.key))
    flight = await ctx.step("flight", lambda step: ask_async("flight", trip, step.key))
    if not await ctx.signal("approved", timeout="3d"):
        raise Terminal("declined")
    return {"hotel": hotel, "flight": flight}


FLOWS = [blocking, awaiting]
THREADS = ThreadPoolExecutor(32)


async def work():
    await AsyncQuipu().work(FLOWS, lease="500ms").wait()


listener = socket.socket(fileno=int(descriptor))
HOSTS = {
    "worker": lambda: Quipu().work(FLOWS, lease="500ms"),
    "asyncio worker": threading.Thread(target=lambda: asyncio.run(work())).start,
    "asgi": lambda: Uvicorn(AsgiHandler(FLOWS, secret=SECRET), listener),
    "lambda": lambda: function_url(LambdaHandler(FLOWS, secret=SECRET), listener),
}
HOSTS[host]()
# It must not outlive a test that dies.
sys.stdin.read()
os._exit(0)
