"""Suspended executions, so that a run that wakes need not be replayed."""

from collections import OrderedDict

from .execution import Execution


class Kept:
    def __init__(self, most: int) -> None:
        self._executions: OrderedDict[str, Execution] = OrderedDict()
        self._most = most

    def offer(self, execution: Execution) -> None:
        """Keeps it if it is suspended, perhaps in place of the oldest, and otherwise drops it."""
        if execution.last != "suspend":
            execution.drop()
            return
        if earlier := self.take(execution.key):
            earlier.drop()
        self._executions[execution.key] = execution
        if len(self._executions) > self._most:
            self._executions.popitem(last=False)[1].drop()

    def take(self, key: str) -> Execution | None:
        return self._executions.pop(key, None)

    def clear(self) -> None:
        while self._executions:
            self._executions.popitem()[1].drop()
