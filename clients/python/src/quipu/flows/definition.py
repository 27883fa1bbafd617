"""Names a function as a workflow."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from ..spelling import split_color

Input = TypeVar("Input")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Flow(Generic[Input, Output]):
    name: str
    color: str
    code: Callable[[Any, Input], Awaitable[Output] | Output]
    version: str | None = None
    draining: bool = False

    @property
    def blocking(self) -> bool:
        return not inspect.iscoroutinefunction(self.code)


@dataclass(frozen=True)
class flow:
    """Decorates a workflow function, plain or `async`, and names it `name` or `name@color`."""

    name: str
    version: str | None = None
    """A run stays on the first version that executes it."""
    draining: bool = False
    """A worker takes only the runs that are already on this version."""

    def __post_init__(self) -> None:
        if callable(self.name):
            raise TypeError('a flow needs a name: write @flow("name")')

    @overload
    def __call__(self, code: Callable[[Any, Input], Awaitable[Output]]) -> Flow[Input, Output]: ...
    @overload
    def __call__(self, code: Callable[[Any, Input], Output]) -> Flow[Input, Output]: ...
    def __call__(self, code: Callable[[Any, Any], Any]) -> Flow[Any, Any]:
        return Flow(*split_color(self.name), code, self.version, self.draining)


def spelled_name(named: Flow[Any, Any] | str) -> str:
    if isinstance(named, str):
        return named
    return named.name if named.color == "main" else f"{named.name}@{named.color}"
