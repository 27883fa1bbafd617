"""Spells values, errors and commands as docs/step-protocol.md has them."""

from collections import deque

from ..errors import QuipuError, Terminal
from ..exact_json import stringify_json
from ..spelling import Fields, present, utf8

_MOST_VALUE_BYTES = 1 << 20
_MOST_MESSAGE_LENGTH = 4096


def well_formed(text: str) -> str:
    return text.encode(errors="replace").decode()


def failure_of(error: BaseException) -> Fields:
    """Has a `code` if the error is terminal."""
    speaks_for_itself = isinstance(error, Terminal | QuipuError)
    text = str(error) if speaks_for_itself else f"{type(error).__name__}: {error}"
    message = {"message": well_formed(text[:_MOST_MESSAGE_LENGTH])}
    return {"code": error.code, **message} if isinstance(error, Terminal) else message


def value_text(value: object) -> str:
    """A value's JSON. No retry would mend one that has none, so that is a terminal error."""
    try:
        text = stringify_json(value)
        size = len(utf8(text))
    except QuipuError as error:
        raise Terminal(error.message, code="invalid") from error
    if size > _MOST_VALUE_BYTES:
        message = "the value is over 1 MiB of JSON: store it elsewhere, and pass its key"
        raise Terminal(message, code="too_large")
    return text


def spelled(message: Fields) -> bytes:
    """A lone surrogate becomes its JSON escape, for Quipu to refuse."""
    return stringify_json(message).encode(errors="backslashreplace")


def with_list(head: Fields, name: str, items: list[bytes]) -> bytes:
    """An object with the fields `head`, and a list of items that are spelled already."""
    return b'%s,"%s":[%s]}' % (spelled(head)[:-1], name.encode(), b",".join(items))


class Outbox:
    """The commands that an execution has yet to send, spelled so that their size is known."""

    def __init__(self) -> None:
        self._commands: deque[bytes] = deque()

    def __bool__(self) -> bool:
        return bool(self._commands)

    def add(self, command: Fields) -> None:
        self._commands.append(spelled(present(**command)))

    def clear(self) -> None:
        self._commands.clear()

    def take(self, room: int) -> list[bytes]:
        """Takes the first command, and as many more as fit in `room` bytes."""
        taken: list[bytes] = []
        while self._commands and (not taken or len(self._commands[0]) <= room):
            taken.append(self._commands.popleft())
            room -= len(taken[-1])
        return taken
