"""Tickets, sessions, retries and failover."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from flavours import raises
from processes import environment
from quipu import AsyncQuipu
from servers import Server, listen, url_of


def recording(serve, node):
    """A proxy's URL, and the requests that it has passed on."""
    requests = []
    return serve(lambda request: requests.append(request) or request.forward(node)), requests


def test_a_context_sends_its_ticket_and_session_and_a_client_neither(flavour, cluster, serve, name):
    url, requests = recording(serve, cluster.nodes[0])
    quipu = flavour.connect(url)
    writer = quipu.context(session="ada")
    assert writer.ticket is None
    writer.book(name).append("written")
    ticket = writer.ticket
    writer.book(name).read()
    quipu.book(name).read()
    sent = [(each.headers["Quipu-Ticket"], each.headers["Quipu-Session"]) for each in requests]
    assert sent == [(None, "ada"), (ticket, "ada"), (None, None)]
    reader = flavour.connect(cluster.nodes[1].url).context(ticket=ticket)
    assert reader.book(name).tail().text() == "written"


def test_many_joined_tickets_become_one(quipu, name):
    joined = quipu.context()
    for number in range(40):
        writer = quipu.context()
        writer.book(f"{name}@{['main', 'blue'][number % 2]}").append("")
        joined.join(writer.ticket)
    assert len(joined.book(name).read().records) == 20
    assert "," not in joined.ticket


def test_a_bad_ticket_is_refused_every_time(quipu, name):
    context = quipu.context(ticket="no ticket")
    for _ in range(2):
        with raises("invalid"):
            context.book(name).read()


def test_a_write_whose_reply_is_lost_counts_once(flavour, cluster, serve, name):
    def lose_reply(request):
        request.forward(cluster.nodes[0])

    quipu = flavour.connect([serve(lose_reply), cluster.nodes[1].url])
    receipt = quipu.book(name).append("once")
    assert [each.seq for each in quipu.book(name).records()] == [receipt.seq]


def test_an_unknown_outcome_gives_the_key_that_repeats_it(flavour, quipu, cluster, serve, name):
    def gateway_timeout(request):
        request.forward(cluster.nodes[0])
        return 504, b"<html>", {}

    with raises("outcome_unknown") as unknown:
        flavour.connect(serve(gateway_timeout), timeout="600ms").book(name).append("once")
    quipu.book(name).append("once", idempotency_key=unknown.value.idempotency_key)
    assert len(quipu.book(name).read().records) == 1


def test_a_put_is_unknown_if_its_node_dies_and_unavailable_if_it_was_dead(flavour):
    server = Server(lambda _: server.close())
    store = flavour.connect(server.url, timeout="600ms").store("s")
    with raises("outcome_unknown"):
        store.put("k", 1)
    with raises("unavailable", server.url):
        store.put("k", 1)


def test_a_closed_client_says_so(quipu, name):
    quipu.close()
    with raises("closed"):
        quipu.book(name).read()


def test_appends_and_a_subscription_survive_their_node(flavour, cluster, name):
    victim = cluster.primary()
    book = flavour.connect([each.url for each in [victim, *cluster.others(victim)]]).book(name)

    def append(number):
        if number == 20:
            victim.kill()
        return book.append(str(number)).seq, str(number)

    with ThreadPoolExecutor(5) as threads:
        following = book.subscribe()
        seen = threads.submit(lambda: [next(following) for _ in range(60)])
        appended = sorted(threads.map(append, range(60)))
    assert [(each.seq, each.text()) for each in seen.result()] == appended
    assert [(each.seq, each.text()) for each in book.records()] == appended


def test_a_silent_node_is_left(flavour, quipu, cluster, name):
    quipu.book(name).append("there")
    with listen() as silent:
        urls = [url_of(silent), cluster.nodes[0].url]
        assert flavour.connect(urls, timeout="3s").book(name).tail().text() == "there"


def test_asyncio_requests_overlap_and_can_be_cancelled(urls, name):
    async def main():
        async with AsyncQuipu(urls) as quipu:
            book = quipu.book(name)
            waits = [asyncio.create_task(book.read(wait="1m")) for _ in range(150)]
            never = asyncio.create_task(book.read(tag="never", wait="5m"))
            await book.append("wake")
            assert all(page.records for page in await asyncio.gather(*waits))
            never.cancel()

    asyncio.run(main())


def test_a_client_works_after_a_fork_and_ends_quietly_unclosed(urls, name):
    program = f"""
import os, quipu
book = quipu.Quipu().book("{name}")
book.append("before")
if os.fork() == 0:
    book.append("child")
else:
    os.wait()
    book.append("after")
    print(*(each.text() for each in book.records()))
"""
    command = [sys.executable, "-c", program]
    ran = subprocess.run(command, env=environment(urls), capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == ("before child after\n", "")
