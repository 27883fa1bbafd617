"""Applies a run's events to one invocation of its function, and gathers the commands to send."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

from ..access import Context
from ..drivers import AWAITED, REQUESTS
from ..errors import Terminal
from ..exact_json import parse_json
from ..spelling import Fields
from ..tickets import Tickets
from .definition import Flow
from .host import Host
from .invocation import USER_ERRORS, Invocation, Operation, Work
from .protocol import Outbox, failure_of, value_text
from .step import StepInfo
from .workflow import run_flow

_HANDS_TICKET_ON = ("call", "send", "push")


class Execution:
    def __init__(
        self,
        host: Host,
        flow: Flow[Any, Any],
        task: Fields,
        on_idle: Callable[["Execution"], None],
        reports_on_the_way: bool,
    ) -> None:
        """One that reports on the way suspends only once its commands have been answered."""
        self.run = {name: task[name] for name in ("flow", "run", "key")}
        self.key: str = task["key"]
        self.attempt: int = task["attempt"]
        self.outbox = Outbox()
        self.seen = 0
        """How many events have been applied."""
        self.unanswered = False
        """A report is on its way."""
        self.last: str | None = None
        """How the attempt ended here. After that nothing more is applied, started or sent."""
        self._host = host
        self._flow = flow
        self._on_idle = on_idle
        self._reports_on_the_way = reports_on_the_way
        self._tickets = Tickets()
        # Covers the events that were received. Quipu knows as much, so only bodies need it.
        self._history_ticket: str | None = None
        self._invocation = Invocation(self._tickets)
        self._inbox: deque[Fields] = deque()
        self._outcomes: deque[tuple[Operation, Fields]] = deque()
        self._due: dict[Operation, Fields] = {}
        self._received = 0
        # The least that the history's length can be.
        self._known = 0
        self._running = 0
        self._leaving = False

    @property
    def behind(self) -> bool:
        """Events exist that have not been received."""
        return self._received < self._known and not self.last

    def resume(self, task: Fields) -> bool:
        """Takes the task's attempt over, if it goes on where this execution was suspended."""
        follows = task["attempt"] == self.attempt + 1 and 0 < task["from"] <= self._received
        if not follows or self.last != "suspend":
            return False
        self.attempt, self.last = task["attempt"], None
        return True

    def receive(self, delivery: Fields, ticket: str | None) -> None:
        if delivery["attempt"] == self.attempt and not self.last:
            if delivery.get("over"):
                self.drop()
            elif delivery.get("task") and delivery["from"] > self._received:
                self._end({"type": "release"})
            else:
                self._accept(delivery, ticket)
        self._advance_soon()

    def leave(self) -> None:
        """Gives the attempt back as soon as the running bodies have ended."""
        self._leaving = True
        self._advance_soon()

    def abandon(self, command: Fields) -> None:
        """Ends the attempt with this command alone."""
        self.outbox.clear()
        self._end(command)

    def drop(self) -> None:
        self.last = "dropped"
        self.outbox.clear()
        asyncio.get_running_loop().call_soon(self._invocation.discard)

    def _end(self, command: Fields) -> None:
        self.outbox.add(command)
        self.last = command["type"]

    def _accept(self, delivery: Fields, ticket: str | None) -> None:
        first, events = delivery["from"], delivery["events"]
        self._known = max(self._known, first + len(events) + delivery.get("more", False))
        if first <= self._received < first + len(events):
            self._inbox.extend(events[self._received - first :])
            self._received = first + len(events)
            self._history_ticket = ticket

    def _advance_soon(self) -> None:
        asyncio.get_running_loop().call_soon(self._advance)

    def _advance(self) -> None:
        while self._inbox and not self.last:
            self._apply(self._inbox.popleft())
        while self._outcomes and not self.last:
            self._record(*self._outcomes.popleft())
        if not self.last and not self.behind:
            self._act()
        self._on_idle(self)

    def _apply(self, event: Fields) -> None:
        self.seen += 1
        operation = self._invocation.unended.get(event.get("position", -1))
        if event["type"] == "started":
            self._start(event)
        elif event["type"] == "opened":
            self._compare(event, operation.opening if operation else {})
        elif operation:
            self._due.pop(operation, None)
            if event["type"] == "run":
                self._due[operation] = event
            elif event["type"] in ("done", "failed"):
                self._conclude(operation, event)

    def _start(self, event: Fields) -> None:
        invocation = self._invocation
        self._tickets.join(event.get("ticket"))
        invocation.start(run_flow(self._flow, invocation, self.run["run"], event["value"]))
        first = invocation.unended.get(0)
        if self._known == 1 and first and first.opening["kind"] == "step":
            self._due[first] = {"try": 1, "seq": event["seq"]}

    def _compare(self, event: Fields, made: Fields) -> None:
        kind, name, ending = made.get("kind"), made.get("name"), self._invocation.ending
        if (kind, name or "") == (event["kind"], event.get("name", "")):
            self._invocation.unopened.pop(event["position"], None)
        elif ending and ending["type"] == "crash":
            self.abandon(ending)
        else:
            position = event["position"]
            self.abandon({"type": "mismatch", "position": position, "kind": kind, "name": name})

    def _conclude(self, operation: Operation, event: Fields) -> None:
        invocation, failed = self._invocation, event["type"] == "failed"
        # A step's or a child's Ticket was built on the execution's own.
        built_on = not failed and (operation.work or operation.opening["kind"] == "call")
        self._tickets.join(event.get("ticket"), operation.tickets_before if built_on else ())
        del invocation.unended[operation.position]
        if operation not in invocation.waiting:
            # The function had the result early. Only a replay can follow a history that disagrees.
            if failed:
                self.abandon({"type": "release"})
        elif failed:
            invocation.give(operation, Terminal(event["message"], code=event["code"]))
        else:
            invocation.give(operation, parse_json(event.get("value", operation.sent)))

    def _record(self, operation: Operation, outcome: Fields) -> None:
        self._running -= 1
        if operation.position not in self._invocation.unended:
            return
        self.outbox.add({"position": operation.position, **outcome})
        if outcome["type"] == "result":
            operation.sent = outcome["value"]
            # With nothing else under way no event can come between, so `done` need not be awaited.
            if len(self._invocation.waiting) == 1:
                self._invocation.give(operation, parse_json(operation.sent))

    def _act(self) -> None:
        ending = self._invocation.ending
        crashed = ending is not None and ending["type"] == "crash"
        if not crashed and (ending or not self._leaving):
            self._open_operations()
            self._start_bodies()
        if self._running:
            return
        if ending:
            self._end({**ending, "ticket": None if crashed else self._tickets.text()})
        elif self._leaving:
            self._end({"type": "release"})
        elif not (self._reports_on_the_way and (self.outbox or self.unanswered)):
            self._end({"type": "suspend", "keep": self._host.keep > 0})

    def _open_operations(self) -> None:
        for position, operation in self._invocation.unopened.items():
            ticket = self._tickets.text() if operation.opening["kind"] in _HANDS_TICKET_ON else None
            command = {"type": "open", "position": position, "ticket": ticket}
            self.outbox.add(command | operation.opening)
        self._invocation.unopened.clear()

    def _start_bodies(self) -> None:
        for operation, due in self._due.items():
            if operation.work and due["try"] > operation.tried:
                operation.tried = due["try"]
                key = f"{self.key}-{operation.position}"
                step = StepInfo(key, int(due["seq"]), due["try"], self._context)
                self._running += 1
                self._host.spawn(self._try_body(operation, operation.work, step))
        self._due.clear()

    async def _try_body(self, operation: Operation, work: Work, step: StepInfo[Any]) -> None:
        outcome: Fields
        try:
            returned = await self._call_body(work, step)
            value = value_text(None if operation.opening["kind"] == "undo" else returned)
            outcome = {"type": "result", "value": value, "ticket": self._tickets.text()}
        except USER_ERRORS as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            outcome = {"type": "failure", "try": step.try_, "retry": work.retry}
            outcome |= failure_of(error)
        self._outcomes.append((operation, outcome))
        self._advance_soon()

    async def _call_body(self, work: Work, step: StepInfo[Any]) -> object:
        def on_thread() -> object:
            # The attempt may have ended while the body waited for a thread.
            return None if self.last else REQUESTS.run(REQUESTS.call(work.body, step))

        if not self._flow.blocking:
            return await AWAITED.call(work.body, step)
        try:
            submitted = self._host.threads.submit(on_thread)
        except RuntimeError as error:
            # There is no thread to be had, as when Python is ending. That must cost no try.
            if not self.last:
                self.abandon({"type": "crash", **failure_of(error)})
            return None
        return await asyncio.wrap_future(submitted)

    def _context(self) -> Context[Any]:
        self._tickets.join(self._history_ticket)
        driver = REQUESTS if self._flow.blocking else AWAITED
        return Context(driver, self._host.transport(), self._tickets)
