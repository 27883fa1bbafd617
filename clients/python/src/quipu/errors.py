"""What the SDK raises."""

from dataclasses import dataclass


@dataclass(eq=False)
class QuipuError(Exception):
    """A request failed. `code` is one of the HTTP API's, such as `absent`."""

    code: str
    message: str
    status: int | None = None
    """The HTTP status, if a node answered."""
    last: int | None = None
    """After a failed condition: the seqnum or version that won, or 0."""
    conflict: bool = False
    """A transaction lost to another writer."""
    idempotency_key: str | None = None
    """After `outcome_unknown`: the key with which the write is safe to repeat."""

    def __str__(self) -> str:
        return self.message


class Terminal(Exception):
    """An error that no retry can mend. It fails a step at once, and a run after compensating."""

    def __init__(self, message: str, *, code: str = "terminal") -> None:
        super().__init__(message)
        self.code = code
