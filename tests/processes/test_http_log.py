"""The log's routes, used as they are meant to be."""

import base64
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from nodes import KIB, MIB, eventually, finish, records_of


def test_a_record_appended_through_one_node_is_read_through_all(shared, node, book):
    reply = node.post(records_of(book), "héllo", tag=["a", "b"])
    written = reply.json(201)
    assert written["seq"].isdecimal()
    assert datetime.fromisoformat(written["time"]).tzname() == "UTC"
    for each in shared.nodes:
        assert each.page(book)["records"] == [{**written, "tags": ["a", "b"], "data": "héllo"}]
        assert each.get(reply.headers["Location"]).body.decode() == "héllo"


@pytest.mark.parametrize("data", [b"", b"\0", b"\xff\xfe", b"\xed\xa0\x80", '"\\\n🧶'.encode()])
def test_any_bytes_come_back_exactly(node, book, data):
    seq = node.append(book, data)
    assert node.get(f"{records_of(book)}/{seq}").body == data
    (found,) = node.page(book)["records"]
    if data.decode(errors="ignore").encode() == data:
        assert found["data"].encode() == data
    else:
        assert "data" not in found
        assert base64.b64decode(found["data_base64"]) == data


def test_tags_are_kept_apart_whatever_they_hold(node, book):
    tags = ["a", "A", "a b", "a+b", "a/b", "a\0", "a\0b", "..", "%41", "é🧶", "a&tag=b", "x" * 512]
    for index, tag in enumerate(tags):
        node.append(book, str(index), tag=tag)
    for index, tag in enumerate(tags):
        (found,) = node.page(book, tag=tag)["records"]
        assert (found["data"], found["tags"]) == (str(index), [tag])


def test_a_record_takes_64_tags_of_512_bytes(node, book):
    tags = [chr(0x100 + index) * 256 for index in range(64)]
    node.append(book, "x", tag=tags)
    assert node.page(book, tag=tags[-1])["records"][0]["tags"] == tags


def test_odd_book_names_are_kept_apart(node):
    names = ["a", "A", ".", "..", "a.", "a@blue", "n" * 128]
    for name in names:
        node.append(name, name)
    assert [node.read(name) for name in names] == [[name] for name in names]
    assert node.read("a@main") == ["a"]


def test_a_book_never_written_is_empty(node, book):
    assert node.read(book) == []
    assert node.page(book, reverse="true") == {"records": [], "next": None}
    node.get(f"/v1/books/{book}/tail").error(404, "absent")


def test_a_record_is_found_only_in_its_own_book(node, book):
    seq = node.append(book, "x")
    node.get(f"{records_of('other')}/{seq}").error(404, "absent")
    node.get(f"{records_of(book)}/{int(seq) + 10**6}").error(404, "absent")


def test_ranges_are_inclusive_in_both_directions(node, book):
    seqs = node.append_all(book, "abcde")
    assert node.read(book, from_=seqs[1], to=seqs[3]) == list("bcd")
    assert node.read(book, reverse="true") == list("edcba")
    assert node.read(book, reverse="true", from_=seqs[3], to=seqs[1]) == list("dcb")
    assert node.read(book, from_=seqs[3], to=seqs[1]) == []
    assert node.read(book, from_=2**64 - 1) == []


@pytest.mark.parametrize("reverse", ["false", "true"])
def test_next_continues_a_read(node, book, reverse):
    bodies = [str(number) for number in range(250)]
    node.append_all(book, bodies)
    pages = [node.page(book, reverse=reverse)]
    while pages[-1]["records"] and pages[-1]["next"]:
        pages.append(node.page(book, reverse=reverse, from_=pages[-1]["next"]))
    assert [len(page["records"]) for page in pages[:3]] == [100, 100, 50]
    found = [each["data"] for page in pages for each in page["records"]]
    assert found == (bodies[::-1] if reverse == "true" else bodies)


def test_a_reply_meets_its_limit_until_it_is_several_mebibytes(node, book):
    seqs = [node.append(book, "x" * MIB) for _ in range(12)]
    assert len(node.read(book, limit=5)) == 5
    first = node.page(book)
    assert len(first["records"]) == 8
    assert [each["seq"] for each in node.page(book, from_=first["next"])["records"]] == seqs[8:]


def test_the_tail_is_the_last_record_of_the_book_or_tag(node, book):
    tagged = node.append(book, "tagged", tag="t")
    last = node.append(book, "last")
    assert node.get(f"/v1/books/{book}/tail").json()["seq"] == last
    assert node.get(f"/v1/books/{book}/tail", tag="t").json()["seq"] == tagged


def test_a_waiting_read_returns_the_next_record_of_its_tag(shared, node, book):
    waiting = shared.nodes[1].send("GET", records_of(book), tag="mine", wait="1m")
    node.append(book, "other", tag="other")
    node.append(book, "mine", tag="mine")
    assert [each["data"] for each in finish(waiting).json()["records"]] == ["mine"]


def test_a_wait_that_runs_out_says_where_to_go_on(node, book):
    page = node.page(book, wait="50ms")
    assert page["records"] == []
    node.append(book, "later")
    assert node.read(book, from_=page["next"]) == ["later"]


def test_a_guard_names_the_record_that_won(node, book):
    first = node.append(book, "first", tag="t", if_last=0)
    lost = node.post(records_of(book), "lost", tag="t", if_last=0)
    lost.error(412, "condition_failed")
    assert lost.json(412)["last"] == first
    assert node.post(records_of(book), tag="new", if_last=first).json(412)["last"] == "0"
    second = node.append(book, "second", tag=["u", "t"], if_tag="t", if_last=first)
    node.append(book, "third", if_last=second)
    assert node.read(book) == ["first", "second", "third"]


def test_one_of_many_racing_guarded_appends_wins(shared, book):
    def race(number):
        return shared.nodes[number % 3].post(records_of(book), str(number), if_last=0)

    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(race, range(12)))
    (winner,) = [each.json(201)["seq"] for each in replies if each.status == 201]
    assert [each.json(412)["last"] for each in replies if each.status != 201] == [winner] * 11


def test_an_append_past_its_deadline_is_void(node, book):
    node.post(records_of(book), deadline="2001-01-01T00:00:00Z").error(412, "deadline_passed")
    node.append(book, "in time", deadline="2200-01-01T00:00:00+02:00")
    assert node.read(book) == ["in time"]


def test_an_entry_is_accepted_or_void_as_a_whole(node, book):
    other = f"{book}-other"
    entry = {
        "records": [
            {"book": book, "tags": ["t"], "data": "one"},
            {"book": other, "data_base64": "dHdv"},
            {"book": book},
        ],
        "guards": [{"book": book, "tag": "t", "last": "0"}, {"book": other, "last": "0"}],
        "deadline": "2200-01-01T00:00:00Z",
    }
    seqs = node.post("/v1/append", entry).json(201)["seqs"]
    assert node.post("/v1/append", entry).json(412)["last"] == seqs[0]
    assert node.read_all(book) == [(seqs[0], "one"), (seqs[2], "")]
    assert node.read_all(other) == [(seqs[1], "two")]


def test_an_idempotency_key_returns_the_first_outcome_through_any_node(shared, node, book):
    key = {"Idempotency-Key": book}
    first = node.post(records_of(book), "once", key, if_last=0).json(201)
    for each in shared.nodes:
        assert each.post(records_of(book), "once", key, if_last=0).json(201) == first
    node.post(records_of(book), "another", key, if_last=0).error(422, "key_reused")
    assert node.read(book) == ["once"]


def test_a_repeated_deletion_spares_what_was_written_since(node, book):
    key = {"Idempotency-Key": book}
    node.append(book, "old")
    first = node.request("DELETE", f"/v1/books/{book}", None, key).json()
    assert node.read(book) == []
    node.append(book, "new")
    assert node.request("DELETE", f"/v1/books/{book}", None, key).json() == first
    assert node.read(book) == ["new"]


def test_a_trim_is_seen_through_every_node_and_never_read_as_absence(shared, node, book):
    seqs = node.append_all(book, "abcd")
    node.post(f"/v1/books/{book}/trim", before=seqs[2]).json()
    for each in shared.nodes:
        assert each.read(book) == each.read(book, from_=seqs[2]) == ["c", "d"]
        assert each.read(book, reverse="true") == ["d", "c"]
        each.get(records_of(book), from_=seqs[1]).error(410, "trimmed")
        each.get(f"{records_of(book)}/{seqs[0]}").error(410, "trimmed")


def test_a_trim_of_one_tag_leaves_the_others(node, book):
    node.append(book, "old", tag=["a", "b"])
    new = node.append(book, "new", tag=["a", "b"])
    node.post(f"/v1/books/{book}/trim", before=new, tag="a").json()
    assert node.read(book, tag="a") == ["new"]
    assert node.read(book, tag="b") == ["old", "new"]


def test_auxiliary_data_reaches_other_nodes(shared, node, book):
    seq = node.append(book, "x")
    path = f"{records_of(book)}/{seq}/aux"
    node.get(path).error(404, "absent")
    node.request("PUT", path, b"\xffview" * KIB).json()
    assert node.get(path).body == b"\xffview" * KIB
    eventually(lambda: shared.nodes[1].get(path).body == b"\xffview" * KIB, "the backup")
    node.request("PUT", f"{records_of('other')}/{seq}/aux", "x").error(404, "absent")


def test_books_are_listed_by_name_in_pages(node):
    last = {name: node.append(f"{name}@blue") for name in ["z-3", "z-1", "z-2", "z-4"]}
    node.request("DELETE", "/v1/books/z-2@blue").json()
    first = node.get("/v1/books", color="blue", after="z", limit=2).json()
    assert first["books"] == [
        {"name": name, "last": last[name], "max_age": None, "max_bytes": None}
        for name in ["z-1", "z-3"]
    ]
    rest = node.get("/v1/books", color="blue", after=first["next"]).json()
    assert ([each["name"] for each in rest["books"]], rest["next"]) == (["z-4"], None)
    assert node.get("/v1/books", after="z").json() == {"books": [], "next": None}


@pytest.mark.parametrize("ending", ["-", ".", "0", "A", "_", "a", "z"])
def test_retention_is_set_shown_and_lifted(node, book, ending):
    path = f"/v1/books/{book}{ending}/retention"
    unlimited = {"max_age": None, "max_bytes": None}
    for neighbour in [book, f"{book}-z", f"{book}zz"]:
        node.request("PUT", f"/v1/books/{neighbour}/retention", {"max_age": "1d"}).json()
    assert node.get(path).json() == unlimited
    node.request("PUT", path, {"max_age": "7d", "max_bytes": 2**53 + 1}).json()
    assert node.get(path).json() == {"max_age": "7d", "max_bytes": 2**53 + 1}
    node.request("PUT", path, {"max_bytes": "1KiB"}).json()
    assert node.get(path).json() == {"max_age": None, "max_bytes": KIB}
    node.request("DELETE", path).json()
    assert node.get(path).json() == unlimited


def test_a_ticket_carries_writes_of_two_colors_to_another_node(shared, node, book):
    for number in map(str, range(30)):
        ticket = node.post(records_of(book), number).ticket
        ticket = node.post(records_of(f"{book}@blue"), number, {"Quipu-Ticket": ticket}).ticket
        for name in [book, f"{book}@blue"]:
            found = shared.nodes[1].read(name, {"Quipu-Ticket": ticket}, reverse="true", limit=1)
            assert found == [number]


def test_a_session_reads_its_own_writes(shared, node, book):
    session = {"Quipu-Session": "alice"}
    node.append(book, "mine", session)
    assert shared.nodes[2].read(book, session) == ["mine"]
    eventually(lambda: shared.nodes[1].read(book, consistency="stale") == ["mine"], "a stale read")


def test_a_workflow_executed_twice_takes_effect_once(shared, book):
    """Boki's figure 6: each step honours its first record, and conditions its write on it."""
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE row (version INTEGER); INSERT INTO row VALUES (0)")

    def log_step(node, step):
        appended = int(node.append(book, tag=step))
        return appended, int(node.page(book, tag=step, limit=1)["records"][0]["seq"])

    def write(version):
        return database.execute(
            "UPDATE row SET version = :new WHERE version < :new", {"new": version}
        ).rowcount

    one, first = log_step(shared.nodes[0], "step 1")
    assert (first, write(first)) == (one, 1)
    two, first = log_step(shared.nodes[0], "step 2")
    assert first == two

    three, first = log_step(shared.nodes[1], "step 1")
    assert (first, write(first)) == (one, 0)
    four, first = log_step(shared.nodes[1], "step 2")
    assert (first, write(first)) == (two, 1)
    assert one < two < three < four
    assert database.execute("SELECT version FROM row").fetchall() == [(two,)]
