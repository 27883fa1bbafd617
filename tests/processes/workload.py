"""Appends and latest reads that run during a fault, and a check of what the log then holds."""

import itertools
import threading
import time

from nodes import NO_ANSWER, PATIENCE, eventually, records_of

BOOK = "load"
MOST_RECORDS = 200_000


class Workload:
    """Each writer appends numbered records one at a time, and reads each back through the next node.

    With `retries`, a failed request is repeated through another node, with its idempotency key.
    Without, any failure fails the test: clients are to see a pause and nothing else.
    """

    def __init__(self, nodes, retries=False, writers=4):
        self.nodes = list(nodes)
        self.retries = retries
        self.written = [[] for _ in range(writers)]
        self.problems = []
        self.stop_by = None
        self.threads = [
            threading.Thread(target=self.run, args=(writer,), daemon=True)
            for writer in range(writers)
        ]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        try:
            self.await_progress()
        except AssertionError:
            self.stop(patience=0)
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None:
                self.await_progress()
        finally:
            self.stop(0 if failure else PATIENCE)
        assert failure or not self.problems, self.problems

    def stop(self, patience):
        self.stop_by = time.monotonic() + patience
        for thread in self.threads:
            thread.join(patience)

    def await_progress(self, records=10):
        """Until every writer has had that many more records acknowledged."""
        goals = [len(each) + records for each in self.written]

        def reached():
            assert not self.problems, self.problems
            return all(len(each) >= goal for each, goal in zip(self.written, goals))

        eventually(reached, "the writers to make progress")

    def check(self, nodes):
        """Each node has exactly what was acknowledged, at its seqnum and in each writer's order."""
        for each in self.written:
            assert each == sorted(each, key=by_seqnum)
        expected = sorted(itertools.chain(*self.written), key=by_seqnum)
        for node in nodes:
            assert node.read_all(BOOK) == expected, f"through {node}"

    def run(self, writer):
        try:
            for number in range(MOST_RECORDS):
                if self.stop_by is not None:
                    return
                self.write_and_read(writer, number)
        except (AssertionError, *NO_ANSWER) as problem:
            self.problems.append(f"writer {writer}: {problem!r}")

    def write_and_read(self, writer, number):
        name, tag, turn = f"{writer}-{number}", f"writer-{writer}", writer + number
        data = name.ljust(200, ".")
        key = {"Idempotency-Key": name} if self.retries else {}
        reply = self.ask(turn, lambda node: node.post(records_of(BOOK), data, key, tag=tag))
        seq = reply.json(201)["seq"]
        self.written[writer].append((seq, data))
        tail = self.ask(turn + 1, lambda node: node.get(f"/v1/books/{BOOK}/tail", tag=tag)).json()
        assert (tail["seq"], tail["data"]) == (seq, data), "a latest read missed a write"

    def ask(self, first_turn, request):
        for turn in itertools.count(first_turn):
            assert self.stop_by is None or time.monotonic() < self.stop_by, "no node answers"
            try:
                reply = request(self.nodes[turn % len(self.nodes)])
                if not self.retries or reply.status not in (429, 503, 504):
                    return reply
            except NO_ANSWER:
                if not self.retries:
                    raise
            time.sleep(0.01)


def by_seqnum(record):
    return int(record[0])
