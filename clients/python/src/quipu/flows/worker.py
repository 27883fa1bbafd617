"""Polls Quipu for runs, and executes them."""

import asyncio
import contextlib
from collections import OrderedDict
from dataclasses import dataclass

from ..channel import POLL_WAIT
from ..drivers import Driven, Driver, Mode, operation
from ..errors import QuipuError
from ..spelling import Duration, Fields, seconds
from .execution import Execution
from .host import Host, no_such_flow
from .kept import Kept
from .link import Link
from .protocol import failure_of, with_list

_MOST_TASKS = 1024
_MOST_REPORTS = 4096
# What is ready while these are under way makes the next exchange bigger.
_MOST_EXCHANGES = 4
# An exchange of 6 MiB has room for this much, and then for one more report of this size.
_REPORT_BYTES = 5 << 19
# Keeps an unreachable cluster from holding up an idle worker that stops.
_LAST_POLL_SECONDS = 2
_GRACE = "30s"


@dataclass
class _Report:
    execution: Execution
    attempt: int
    text: bytes
    final: bool
    """It holds the command that ends the attempt."""

    @staticmethod
    def of(execution: Execution) -> "_Report":
        commands = [] if execution.behind else execution.outbox.take(_REPORT_BYTES)
        head = {**execution.run, "attempt": execution.attempt, "seen": execution.seen}
        execution.unanswered = True
        final = execution.last is not None and not execution.outbox
        return _Report(execution, execution.attempt, with_list(head, "commands", commands), final)


class Dispatcher:
    """Hands deliveries to executions and batches their reports, all on one event loop."""

    def __init__(self, host: Host, link: Link, concurrency: int) -> None:
        if concurrency < 1:
            raise QuipuError("invalid", f"concurrency is {concurrency}: give a number from 1")
        self.stopped = asyncio.Event()
        self._host = host
        self._link = link
        self._concurrency = concurrency
        self._kept = Kept(host.keep)
        # The executions that hold an attempt, by their run's key, and those with a report due.
        self._active: dict[str, Execution] = {}
        self._ready: OrderedDict[Execution, None] = OrderedDict()
        self._retired = asyncio.Event()
        self._exchanges = 0
        self._latest_poll: asyncio.Task[None] | None = None
        self._latest_take = 0
        self._flushing = False
        self._stopping = False

    def start(self) -> None:
        self._flush_soon()
        self._host.spawn(self._renew_leases())

    async def stop(self, grace: Duration = _GRACE) -> None:
        limit = seconds(grace)
        if not self._stopping:
            self._stopping = True
            try:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._hand_back(), limit)
            finally:
                self._close()
        await self.stopped.wait()

    async def _hand_back(self) -> None:
        for execution in self._active.values():
            execution.leave()
        # A new poll makes Quipu answer the open one, whose tasks would else be lost for a lease.
        polls = filter(None, [self._latest_poll, self._host.spawn(self._poll(0, "0"))])
        await asyncio.wait(polls, timeout=_LAST_POLL_SECONDS)
        while self._active:
            self._retired.clear()
            await self._retired.wait()

    def _close(self) -> None:
        for execution in list(self._active.values()):
            self._retire(execution).drop()
        self._kept.clear()
        self._host.close()
        self.stopped.set()

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(self._link.lease_seconds / 3)
            for execution in self._active.values():
                self._queue_report(execution)

    def _on_idle(self, execution: Execution) -> None:
        if execution.behind or execution.outbox:
            self._queue_report(execution)

    def _is_active(self, execution: Execution) -> bool:
        return self._active.get(execution.key) is execution

    def _queue_report(self, execution: Execution) -> None:
        if self._is_active(execution) and not execution.unanswered:
            self._ready[execution] = None
            self._flush_soon()

    def _flush_soon(self) -> None:
        """All that one turn of the event loop makes ready goes in one exchange, without a timer."""
        if not self._flushing:
            asyncio.get_running_loop().call_soon(self._flush)
            self._flushing = True

    def _flush(self) -> None:
        self._flushing = False
        while self._ready and self._exchanges < _MOST_EXCHANGES:
            self._exchanges += 1
            self._host.spawn(self._send(self._gather()))
        self._keep_polling()

    def _gather(self) -> list[_Report]:
        reports: list[_Report] = []
        size = 0
        while self._ready and len(reports) < _MOST_REPORTS and size <= _REPORT_BYTES:
            reports.append(_Report.of(self._ready.popitem(last=False)[0]))
            size += len(reports[-1].text)
        return reports

    async def _send(self, reports: list[_Report]) -> None:
        await self._deliver(reports)
        self._exchanges -= 1
        self._flush_soon()

    async def _deliver(self, reports: list[_Report]) -> None:
        """One run's bad command must not hold up the others, so a refused batch is sent singly."""
        try:
            answer = await self._link.report([report.text for report in reports])
        except QuipuError as error:
            if len(reports) == 1:
                self._refused(reports[0].execution, error)
            else:
                for report in reports:
                    await self._deliver([report])
        else:
            for report, delivery in zip(reports, answer["deliveries"], strict=True):
                self._answered(report, delivery, answer["ticket"])

    def _answered(self, report: _Report, delivery: Fields, ticket: str) -> None:
        execution = report.execution
        execution.unanswered = False
        execution.receive(delivery, ticket)
        is_over = execution.attempt == report.attempt and (report.final or delivery.get("over"))
        if is_over and self._is_active(execution):
            self._kept.offer(self._retire(execution))

    def _refused(self, execution: Execution, error: QuipuError) -> None:
        execution.unanswered = False
        self._link.tell(error)
        if execution.last in ("crash", "dropped"):
            self._retire(execution).drop()
        else:
            execution.abandon({"type": "crash", **failure_of(error)})
            self._queue_report(execution)

    def _retire(self, execution: Execution) -> Execution:
        if self._is_active(execution):
            del self._active[execution.key]
        self._ready.pop(execution, None)
        self._retired.set()
        return execution

    def _keep_polling(self) -> None:
        room = min(max(self._concurrency - len(self._active), 0), _MOST_TASKS)
        wanted = self._latest_poll is None or (self._latest_take == 0 and room > 0)
        if wanted and not self._stopping:
            self._latest_poll = self._host.spawn(self._poll(room, POLL_WAIT))
            self._latest_take = room

    async def _poll(self, take: int, wait: str) -> None:
        answer = await self._link.poll(take, wait)
        if self._latest_poll is asyncio.current_task():
            self._latest_poll = None
        for delivery in answer["deliveries"]:
            if delivery.get("task"):
                self._take(delivery)
            if execution := self._active.get(delivery["key"]):
                execution.receive(delivery, answer["ticket"])
                if execution.last == "dropped":
                    self._retire(execution)
        self._flush_soon()

    def _take(self, task: Fields) -> None:
        """The task may overtake the answer to the `suspend` that it follows, or come late."""
        execution = self._active.get(task["key"]) or self._kept.take(task["key"])
        if execution and execution.attempt >= task["attempt"]:
            if not self._is_active(execution):
                self._kept.offer(execution)
            return
        if not (execution and execution.resume(task)):
            if execution:
                self._retire(execution).drop()
            flow = self._host.find(task, self._link.color)
            if flow is None:
                self._link.tell(no_such_flow(task, self._link.color))
                return
            execution = Execution(self._host, flow, task, self._on_idle, reports_on_the_way=True)
        self._active[execution.key] = execution
        if self._stopping:
            execution.abandon({"type": "release"})


class Worker(Driven[Mode]):
    """Executes runs in the background until it is stopped."""

    def __init__(self, driver: Driver, dispatcher: Dispatcher) -> None:
        self._driver = driver
        self._dispatcher = dispatcher

    @operation
    async def wait(self) -> None:
        """Returns once the worker has stopped."""
        await self._driver.wait(self._dispatcher.stopped.wait())

    @operation
    async def stop(self, *, grace: Duration = _GRACE) -> None:
        """Lets running bodies end, for up to `grace`, and gives every run back."""
        await self._driver.wait(self._dispatcher.stop(grace))
