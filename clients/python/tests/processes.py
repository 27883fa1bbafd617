"""What a Python process of the tests needs."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def environment(urls):
    return {**os.environ, "PYTHONPATH": str(PACKAGE / "src"), "QUIPU_URL": ",".join(urls)}
