"""The ASGI and Lambda handlers, called by a test and by Quipu."""

import hmac
import json
import time
import urllib.error
import urllib.request

import pytest

from flavours import raises
from quipu import AsgiHandler, LambdaHandler, flow
from servers import SECRET, Uvicorn, function_url

PLATFORMS = {"asgi": (AsgiHandler, Uvicorn), "lambda": (LambdaHandler, function_url)}
STARTED = {"type": "started", "value": '"é"', "seq": "9007199254740993"}
TASK = {"flow": "echo", "color": "main", "run": "r", "key": "k", "attempt": 1, "task": True}

echo = flow("echo")(lambda ctx, given: ctx.step("echo", lambda step: [given, step.seq]))


@pytest.fixture(params=PLATFORMS)
def host(request):
    def start(flows, secret=SECRET, **options):
        handler, platform = PLATFORMS[request.param]
        server = platform(handler(flows, secret=secret, **options))
        request.addfinalizer(server.close)
        return server.url

    return start


def task(**changes):
    return json.dumps({**TASK, "ticket": "", "from": 0, "events": [STARTED], **changes}).encode()


def signature(body, secret=SECRET, age=0):
    stamp = int(time.time()) - age
    digest = hmac.digest(secret.encode(), f"{stamp}.".encode() + body, "sha256")
    return f"t={stamp},v1={digest.hex()}"


def post(url, body, signed):
    request = urllib.request.Request(url, body, {"Quipu-Signature": signed} if signed else {})
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, json.load(reply)


def test_only_a_fresh_call_with_a_listed_secret_is_executed(host):
    url, body = host([echo], secret=["the secret before this one", SECRET]), task()
    status, answer = post(url, body, signature(body))
    assert status == 200
    assert answer["commands"][-1] == {"type": "finish", "value": '["é",9007199254740993]'}
    wrong = [
        None,
        "t=é,v1=",
        signature(body, secret="another secret, just as long"),
        signature(body, age=400),
        signature(body, age=-400),
        signature(task(run="other")),
    ]
    assert [post(url, body, each)[0] for each in wrong] == [401] * len(wrong)
    assert post(url, b"not JSON", signature(body))[0] == 401


def test_an_unknown_flow_is_absent_and_an_unknown_execution_is_released(host):
    url = host([echo])
    for body in [task(flow="other"), task(color="blue")]:
        assert post(url, body, signature(body))[0] == 404
    body = task(**{"from": 3, "attempt": 2, "events": []})
    assert post(url, body, signature(body)) == (200, {"seen": 0, "commands": [{"type": "release"}]})


@pytest.mark.parametrize("secret", ["", "short", None, [], [SECRET, None]])
def test_a_handler_needs_a_secret(secret):
    with raises("invalid", "at least 16 bytes"):
        LambdaHandler([echo], secret=secret)


def test_a_body_over_the_limit_is_refused():
    server = Uvicorn(AsgiHandler([echo], secret=SECRET))
    assert post(server.url, bytes(2**24 + 1), None)[0] == 413
    server.close()


@pytest.mark.parametrize(("keep", "replays"), [(0, True), (10, False)])
def test_quipu_drives_a_handler(host, quipu, flavour, urls, name, monkeypatch, keep, replays):
    calls = []

    @flavour.flow(name, version="v1")
    def code(ctx, given):
        calls.append(given)
        ctx.step("write", lambda step: step.quipu.book(name).append(given).seq)
        ctx.sleep("1ms")
        return ctx.step("read", lambda step: step.quipu.book(name).tail().text())

    monkeypatch.setenv("QUIPU_URL", ",".join(urls))
    runs, url = quipu.flow(code), host([code], keep=keep)
    runs.set_endpoint(url, secret=SECRET, version="v1", timeout="1m", concurrency=2)
    assert [(each.version, each.concurrency) for each in runs.settings().endpoints] == [("v1", 2)]
    assert runs.run("r", "é") == "é"
    assert (len(calls) > 1) == replays
    runs.delete_endpoint(version="v1")
    assert runs.settings().endpoints == []
