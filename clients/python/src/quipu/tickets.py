"""A Ticket that only Quipu can read, held as the list of those that it is the join of."""

import itertools
import threading
from collections.abc import Iterable


class Tickets:
    """A reply's Ticket covers those of its request, so the list grows only with concurrency."""

    def __init__(self) -> None:
        self._parts: dict[str, None] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._parts)

    def oldest(self, count: int | None = None) -> list[str]:
        with self._lock:
            return list(itertools.islice(self._parts, count))

    def text(self) -> str | None:
        return ",".join(self.oldest()) or None

    def join(self, ticket: str | None, covered: Iterable[str] = ()) -> None:
        """Adds a Ticket, and forgets those that it is known to cover."""
        if not ticket:
            return
        with self._lock:
            for part in covered:
                self._parts.pop(part, None)
            self._parts.update(dict.fromkeys(ticket.split(",")))
