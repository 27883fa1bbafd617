from datetime import UTC, datetime, timedelta

from flavours import raises
from quipu import Guard, NewRecord, Retention


def texts(records):
    return [record.text() for record in records]


def test_records_come_back_as_they_were_appended(quipu, name):
    book, tag = quipu.book(name), "a+b &/é"
    first = book.append("zwölf", tags=[tag, "other"])
    second = book.append(b"\xff\0", tags="whole")
    book.append(b"")
    records = book.read().records
    assert [each.data for each in records] == ["zwölf".encode(), b"\xff\0", b""]
    assert (records[0].seq, records[0].time) == (first.seq, first.time)
    assert first.seq < second.seq and first.time.tzinfo == UTC
    assert records[1].tags == ["whole"]
    assert book.tail(tag=tag) == records[0]
    assert book.tail(tag="none") is None
    assert book.get(second.seq, consistency="latest") == b"\xff\0"


def test_ranges_go_on_across_pages_in_both_directions(quipu, name):
    book = quipu.book(name)
    seqs = quipu.append([NewRecord(name, str(number)) for number in range(7)]).seqs
    assert texts(book.records(limit=2)) == list("0123456")
    assert texts(book.records(limit=2, reverse=True)) == list("6543210")
    assert texts(book.records(from_=seqs[2], to=seqs[4], limit=2)) == list("234")
    assert book.read(from_=seqs[6] + 1, wait=timedelta(milliseconds=10)).records == []


def test_a_failed_condition_names_the_record_that_won(quipu, name):
    book = quipu.book(name)
    won = book.append("first", tags=["a", "b"], if_last=0, if_tag="a")
    with raises("condition_failed") as lost:
        book.append("second", if_last=0)
    assert (lost.value.last, lost.value.status) == (won.seq, 412)
    with raises("condition_failed"):
        quipu.append([NewRecord(name, "third")], guards=[Guard(name, 0, tag="a")])
    with raises("deadline_passed"):
        book.append("late", deadline=won.time - timedelta(seconds=1))
    future = datetime.now(UTC) + timedelta(hours=1)
    quipu.append([NewRecord(name, "fourth")], guards=[Guard(name, won.seq)], deadline=future)
    assert texts(book.records()) == ["first", "fourth"]


def test_an_append_spans_colors_once(quipu, name):
    records = [NewRecord(f"{name}@blue", b"\xff", ["tag"]), NewRecord(name, "main")]
    appended = quipu.append(records, idempotency_key=name)
    assert quipu.append(records, idempotency_key=name).seqs == appended.seqs
    found = [*quipu.book(f"{name}@blue").records(tag="tag"), *quipu.book(name).records()]
    assert [(each.seq, each.data) for each in found] == list(zip(appended.seqs, [b"\xff", b"main"]))


def test_an_idempotency_key_covers_the_callers_repeats(quipu, name):
    book, key = quipu.book(name), f"clé {name}"
    assert book.append("once", idempotency_key=key) == book.append("once", idempotency_key=key)
    with raises("key_reused"):
        book.append("other", idempotency_key=key)
    with raises("invalid", "Idempotency-Key cannot hold"):
        book.append("once", idempotency_key="a\r\nb: c")


def test_a_subscription_follows_a_tag_and_never_skips_a_trim(quipu, name):
    book = quipu.book(name)
    book.append("old", tags=["a"])
    following = book.subscribe(tag="a")
    assert next(following).text() == "old"
    book.append("untagged")
    book.append('{"n": 1}', tags=["a"])
    assert next(following).json() == {"n": 1}
    book.trim(book.append("missed", tags=["a"]).seq + 1)
    with raises("trimmed"):
        next(following)


def test_aux_data_retention_listing_and_deletion(quipu, name):
    book = quipu.book(name)
    seq = book.append("record").seq
    assert book.aux(seq) is None
    book.set_aux(seq, b"\xfe")
    assert book.aux(seq) == b"\xfe"
    book.set_retention(max_age=timedelta(days=7), max_bytes=2**60 + 1)
    assert book.retention() == Retention("7d", 2**60 + 1)
    assert {each.name: each.last for each in quipu.books(limit=2)}[name] == seq
    book.delete()
    assert list(book.records()) == []


def test_bad_input_is_refused_with_its_cause(quipu, name):
    with raises("invalid", "a/b"):
        quipu.book("a/b").append("")
    with raises("invalid", "lone surrogate"):
        quipu.book(name).append("\ud800")
    with raises("invalid", "give text or bytes"):
        quipu.book(name).append(5)
    with raises("too_large"):
        quipu.book(name).append(bytes(2**20 + 1))
    with raises("absent"):
        quipu.book(f"{name}@nowhere").append("")
