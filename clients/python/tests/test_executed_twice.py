"""Boki's figure 6: two steps each write a row if `version < seqnum`, and are executed twice."""

import psycopg
import pytest

from flavours import Gate


class Row:
    def __init__(self, connection):
        self.connection = connection
        self.writes = []
        connection.execute("CREATE TEMP TABLE row AS SELECT 0::numeric AS version, 0 AS changes")

    def write(self, step, seq):
        update = "UPDATE row SET version = %s, changes = changes + 1 WHERE version < %s"
        applied = self.connection.execute(update, [seq, seq]).rowcount
        self.writes.append((step, seq, "applied" if applied else "rejected"))

    def state(self):
        return self.connection.execute("SELECT version, changes FROM row").fetchone()


@pytest.fixture
def row(postgres):
    with psycopg.connect(postgres, autocommit=True) as connection:
        yield Row(connection)


def test_with_plain_appends(quipu, name, row):
    book, appended = quipu.book(name), []

    def execute(crash_at=None):
        for step in [1, 2]:
            appended.append(book.append("", tags=[f"step {step}"]).seq)
            first = book.read(tag=f"step {step}", limit=1).records[0].seq
            if step == crash_at:
                return
            row.write(step, first)

    execute(crash_at=2)
    execute()
    one, two, three, four = appended
    assert one < two < three < four
    assert row.writes == [(1, one, "applied"), (1, one, "rejected"), (2, two, "applied")]
    assert row.state() == (two, 2)


def test_through_the_flow_library(quipu, flavour, name, row):
    """A recorded step is not run again, so it takes a crash before the record to see a rejection."""
    runs = quipu.flow(name)

    def execute(crash_at=None):
        hang = Gate()

        def write(number, step):
            if crash_at != f"before {number}":
                row.write(number, step.seq)
            if crash_at in (f"before {number}", f"after {number}"):
                hang()

        @flavour.flow(name)
        def code(ctx, _):
            ctx.step("one", lambda step: write(1, step))
            ctx.step("two", lambda step: write(2, step))

        worker = quipu.work([code], lease="500ms")
        if crash_at:
            hang.await_reached()
            worker.stop(grace="0")
            hang.opened.set()

    runs.start("r", None)
    execute(crash_at="after 1")
    execute(crash_at="before 2")
    execute()
    runs.result("r")
    one, two = (each.seq for each in runs.describe("r").steps)
    assert row.writes == [(1, one, "applied"), (1, one, "rejected"), (2, two, "applied")]
    assert row.state() == (two, 2)
