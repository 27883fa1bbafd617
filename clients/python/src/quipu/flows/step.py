"""What a step's body is given, and how often it is tried."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic

from ..access import Context
from ..drivers import Mode
from ..spelling import Duration, Fields, duration_text, present


@dataclass(frozen=True)
class StepInfo(Generic[Mode]):
    """`key` and `seq` are the same on every try."""

    key: str
    """An idempotency key for the outside effect."""
    seq: int
    """Grows from step to step: for `UPDATE ... WHERE version < seq`."""
    try_: int
    """From 1. A try that was cut short by a crash is repeated under the same number."""
    _context: Callable[[], Context[Mode]] = field(repr=False)

    @property
    def quipu(self) -> Context[Mode]:
        """Reads and writes with the run's Ticket."""
        return self._context()


@dataclass(frozen=True)
class Retry:
    attempts: int | None = None
    """Counts the first try; 0 sets no limit."""
    delay: Duration | None = None
    factor: float | None = None
    max_delay: Duration | None = None

    def fields(self) -> Fields:
        return present(
            attempts=self.attempts,
            delay=duration_text(self.delay),
            factor=self.factor,
            max_delay=duration_text(self.max_delay),
        )
