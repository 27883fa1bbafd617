"""Quipu calling functions, which are HTTP servers of the test's own on loopback."""

import hmac
import json
import os
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nodes import PATIENCE, Cluster, eventually

SECRET = "a secret that is long enough"
ALLOWED = ["http://127.0.0.1:*/flows/", "https://localhost:*/flows/"]


def certificate(folder, name):
    key, signed = folder / f"{name}.key", folder / f"{name}.pem"
    options = f"-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}".split()
    command = ["openssl", "req", *options, "-keyout", key, "-out", signed]
    subprocess.run(command, check=True, capture_output=True)
    return signed, key


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """The nodes trust the first two, of which only the first is for the right name."""
    names = ["localhost", "elsewhere", "localhost"]
    return [certificate(tmp_path_factory.mktemp("certificate"), name) for name in names]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, certificates, request):
    trusted = tmp_path_factory.mktemp("trust") / "trusted.pem"
    trusted.write_text("".join(signed.read_text() for signed, _ in certificates[:2]))
    settings = f"[color.blue]\n[functions]\nallow = {json.dumps(ALLOWED)}"
    made = Cluster(tmp_path_factory.mktemp("shared"), 3, colors=settings)
    request.addfinalizer(made.remove)
    environment = {**os.environ, "SSL_CERT_FILE": str(trusted)}
    for node in made.nodes:
        node.launch = lambda *words, **options: subprocess.Popen(*words, env=environment, **options)
    return made.start()


@pytest.fixture
def serve(request):
    """Serves `answer(task)`, which gives a status and a body, and returns the URL."""

    def start(answer, certified=None):
        class Function(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                stamp, digest = (
                    each.split("=")[1] for each in self.headers["Quipu-Signature"].split(",")
                )
                expected = hmac.new(SECRET.encode(), f"{stamp}.".encode() + body, "sha256")
                is_signed = digest == expected.hexdigest() and abs(time.time() - int(stamp)) < 300
                status, text = answer(json.loads(body)) if is_signed else (401, "")
                self.send_response(status)
                self.send_header("Location", "/flows/elsewhere")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text.encode())

        Function.log_message = lambda *_: None
        server = ThreadingHTTPServer(("127.0.0.1", 0), Function)
        # A node hangs up on an answer that is late or too large.
        server.handle_error = lambda *_: None
        if certified:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certified)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        request.addfinalizer(lambda: (server.shutdown(), server.server_close()))
        origin = "https://localhost" if certified else "http://127.0.0.1"
        return f"{origin}:{server.server_port}/flows/f"

    return start


def commands(task, *given):
    return 200, json.dumps({"seen": task["from"] + len(task["events"]), "commands": given})


def finish_at_once(task):
    return commands(task, {"type": "finish", "value": json.dumps(task["color"])})


def register(node, flow, url, **settings):
    body = {"url": url, "secret": SECRET, **settings}
    return node.request("PUT", f"/v1/flows/{flow}/endpoint", body)


def run(node, flow, name="r", **parameters):
    return node.request("PUT", f"/v1/flows/{flow}/runs/{name}", **parameters).json(201)


def first_error(node, flow):
    run(node, flow)
    error = eventually(lambda: node.get(f"/v1/flows/{flow}/runs/r").json()["error"], "an error")
    node.request("DELETE", f"/v1/flows/{flow}/endpoint").json()
    return error["message"]


def test_a_function_that_keeps_nothing_is_sent_the_whole_history_however_large(node, book, serve):
    large = json.dumps("x" * 900_000)

    def function(task):
        if task["from"] > 0:
            return 200, json.dumps({"seen": 0, "commands": [{"type": "release"}]})
        values = [each["value"] for each in task["events"] if each["type"] == "done"]
        if len(values) == 4:
            return commands(task, {"type": "finish", "value": json.dumps(values == [large] * 4)})
        opened = {"type": "open", "position": len(values), "kind": "step", "name": "s"}
        result = {"type": "result", "position": len(values), "value": large}
        is_due = task["events"][-1]["type"] == "run"
        return commands(task, result if is_due else opened, {"type": "suspend", "keep": True})

    register(node, book, serve(function)).json()
    assert run(node, book, wait="50s")["result"] is True


def test_an_endpoint_serves_a_flow_of_any_color_and_its_secret_is_never_shown(shared, book, serve):
    node = shared.nodes[1]
    shown = [register(node, f"{book}@blue", serve(finish_at_once)).body]
    assert run(node, f"{book}@blue", wait="50s")["result"] == "blue"
    shown.append(node.get(f"/v1/flows/{book}@blue").body)
    for actor in node.get("/v1/actors").json()["actors"]:
        if "flow" in actor["path"]:
            shown.append(node.get(f"/v1/actors/{actor['path']}").body)
    shown += [each.log.read_bytes() for each in shared.nodes]
    assert not any(SECRET.encode() in each for each in shown)


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ((307, ""), "redirects are not followed"),
        ((500, SECRET), "answered 500"),
        ((200, "<html>"), "not valid JSON"),
        ((200, '{"seen": 1, "commands": []}'), "does not end"),
        ((200, " " * (7 << 20)), "body limit"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_answer_counts_as_a_crash(node, book, serve, answer, named):
    register(node, book, serve(lambda _: answer)).json()
    message = first_error(node, book)
    assert named in message
    assert SECRET not in message


def test_a_wrong_secret_does_not_pass_the_functions_check(node, book, serve):
    register(node, book, serve(finish_at_once), secret="another secret, just as long").json()
    assert "answered 401" in first_error(node, book)


def test_a_call_ends_at_its_timeout(node, book, serve):
    over = threading.Event()
    register(
        node, book, serve(lambda _: (over.wait(PATIENCE), (500, ""))[1]), timeout="50ms"
    ).json()
    assert "did not answer within 50ms" in first_error(node, book)
    over.set()


def test_no_more_calls_are_under_way_than_the_concurrency_allows(node, book, serve):
    entered, go_on = [], threading.Event()

    def function(task):
        entered.append(task["run"])
        go_on.wait(PATIENCE)
        return finish_at_once(task)

    register(node, book, serve(function), concurrency=2).json()
    for number in range(6):
        run(node, book, number)
    eventually(lambda: len(entered) >= 2, "two calls")
    assert len(node.get(f"/v1/flows/{book}/runs", status="pending").json()["runs"]) == 4
    go_on.set()
    for number in range(6):
        assert node.get(f"/v1/flows/{book}/runs/{number}", wait="50s").json()["status"] == "done"


def test_https_needs_a_trusted_certificate_for_the_right_name(node, book, serve, certificates):
    register(node, book, serve(finish_at_once, certificates[0])).json()
    assert run(node, book, wait="50s")["status"] == "done"
    for number in (1, 2):
        register(node, f"{book}-{number}", serve(finish_at_once, certificates[number])).json()
        assert "certificate verify failed" in first_error(node, f"{book}-{number}")


def test_a_url_outside_the_allow_list_is_never_called(shared, node, book, serve, monkeypatch):
    called = []
    url = serve(called.append).replace("/flows/", "/other/")
    assert "[functions] allow" in register(node, book, url).error(400, "invalid")
    monkeypatch.setenv("QUIPU_ENDPOINT_SECRET", SECRET)
    assert "[functions] allow" in shared.run("flow", "register", book, url, status=1).stderr
    assert node.get(f"/v1/flows/{book}").json()["endpoints"] == []
    shared.run("flow", "register", book, url.replace("/other/", "/flows/"))
    assert not called


def test_a_url_that_is_no_longer_allowed_is_not_called(tmp_path, serve, request):
    called = []
    made = Cluster(tmp_path, 1, colors=f"[functions]\nallow = {json.dumps(ALLOWED)}")
    request.addfinalizer(made.remove)
    node = made.start().nodes[0]
    register(node, "f", serve(called.append)).json()
    node.kill()
    made.config.write_text(made.config.read_text().replace("/flows/", "/other/"))
    made.start()
    assert "[functions] allow" in first_error(node, "f")
    assert not called
