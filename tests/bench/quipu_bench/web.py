"""JSON over HTTP, to loopback only."""

import contextlib
import http.client
import json
from typing import Any

from .sandbox import LOOPBACK, Failed


def request(port: int, method: str, path: str, body: object = None) -> Any:
    content = None if body is None else json.dumps(body)
    headers = {} if body is None else {"Content-Type": "application/json"}
    try:
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as server:
            server.request(method, path, content, headers)
            response = server.getresponse()
            answer = response.read().decode(errors="replace")
    except (OSError, http.client.HTTPException) as error:
        raise Failed(f"{method} {path}: {error}") from error
    if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
        raise Failed(f"{method} {path} answered {response.status}: {answer.strip()}")
    return json.loads(answer) if "json" in response.getheader("Content-Type", "") else answer
