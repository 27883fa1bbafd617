"""HTTP servers on loopback: plain ones, and the platforms that host a handler."""

import base64
import http.client
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import uvicorn

SECRET = "a secret that is long enough"


def listen():
    return socket.create_server(("127.0.0.1", 0))


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@dataclass
class Received:
    method: str
    path: str
    headers: http.client.HTTPMessage
    body: bytes

    def forward(self, node):
        reply = node.request(self.method, self.path, self.body, dict(self.headers))
        return reply.status, reply.body, dict(reply.headers)


class Server(ThreadingHTTPServer):
    """`answer` gives a status, a body and headers, or None to break the connection."""

    def __init__(self, answer, listener=None):
        super().__init__(None, Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener or listen()
        self.answer = answer
        self.url = url_of(self.socket)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if answer := self.server.answer(Received(self.command, self.path, self.headers, sent)):
            status, body, headers = answer
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def log_message(self, *_):
        pass


def function_url(handler, listener=None):
    """Turns requests into events, as Lambda does."""

    def answer(request):
        body = base64.b64encode(request.body).decode()
        event = {"headers": dict(request.headers), "body": body, "isBase64Encoded": True}
        result = handler(event, None)
        return result["statusCode"], result["body"].encode(), result["headers"]

    return Server(answer, listener)


class Uvicorn:
    def __init__(self, application, listener=None):
        listener = listener or listen()
        self.url = url_of(listener)
        self.server = uvicorn.Server(uvicorn.Config(application, log_config=None, lifespan="on"))
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    def close(self):
        self.server.should_exit = True
        self.thread.join()
