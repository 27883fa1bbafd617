"""One call of a workflow function. It runs in turns, each begun by handing it a result."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..drivers import Pending
from ..spelling import Fields
from ..tickets import Tickets
from .protocol import failure_of
from .turn_loop import NOT_AN_OPERATION, TurnLoop

USER_ERRORS = (Exception, SystemExit, asyncio.CancelledError)
"""What users' code may raise without ending the worker."""

_OUT_OF_TURN = "ctx was used inside a step's body: use it only in the workflow function"


@dataclass
class Work:
    """The code of a step or of a compensation."""

    body: Callable[[Any], Any]
    retry: Fields | None


@dataclass(eq=False)
class Operation:
    position: int
    opening: Fields
    work: Work | None
    future: asyncio.Future[Any]
    tickets_before: list[str]
    """The Tickets that the execution had when the function made it."""
    tried: int = 0
    """The latest try that this execution began."""
    sent: str = "null"
    """The result that this execution sent."""


class Invocation:
    """A suspension raises nothing in the function: it is simply given no further turn."""

    def __init__(self, tickets: Tickets) -> None:
        self.waiting: set[Operation] = set()
        """The operations whose outcome the function has not been given."""
        self.unended: dict[int, Operation] = {}
        """Those that the history has not ended, by position."""
        self.unopened: dict[int, Operation] = {}
        """Those that have had neither an `open` nor an `opened`."""
        self.next_position = 0
        self.ending: Fields | None = None
        """The command that says how the function ended."""
        self._tickets = tickets
        self._loop = TurnLoop()  # type: ignore[abstract]
        self._discarded = False

    def start(self, code: Pending[str]) -> None:
        """`code` gives the JSON text of the result."""
        self._loop.create_task(self._run_to_end(code))
        self._turn()

    def give(self, operation: Operation, outcome: object) -> None:
        """Gives the function an operation's value or error, and lets it run until it blocks."""
        self.waiting.discard(operation)
        if not operation.future.cancelled():
            if isinstance(outcome, Exception):
                operation.future.set_exception(outcome)
            else:
                operation.future.set_result(outcome)
        self._turn()

    async def perform(self, opening: Fields, work: Work | None) -> Any:
        """Makes an operation, and waits for its outcome."""
        future = self._loop.create_future()
        if self._discarded:
            return await future
        if not self._loop.is_running():
            self._end({"type": "crash", "message": _OUT_OF_TURN})
            raise RuntimeError(_OUT_OF_TURN)
        operation = Operation(self.next_position, opening, work, future, self._tickets.oldest())
        self.next_position += 1
        self.waiting.add(operation)
        self.unended[operation.position] = self.unopened[operation.position] = operation
        return await future

    def discard(self) -> None:
        """Frees the function's stack. No operation that it makes from now on is heard of."""
        self._discarded = True
        self._loop.unwind()

    def _turn(self) -> None:
        self._loop.take_turn()
        if not self.waiting:
            self._end({"type": "crash", "message": NOT_AN_OPERATION})

    def _end(self, ending: Fields) -> None:
        self.ending = self.ending or ending

    async def _run_to_end(self, code: Pending[str]) -> None:
        try:
            self._end({"type": "finish", "value": await code})
        except USER_ERRORS as error:
            failure = failure_of(error)
            self._end({"type": "fail" if "code" in failure else "crash", **failure})
