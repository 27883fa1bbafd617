import pytest

from nodes import eventually
from quipu import NewMessage, QuipuError


def test_messages_are_claimed_in_order_and_acknowledged_once(quipu, name):
    queue = quipu.queue(name)
    ids = [queue.push("first", key="k"), *queue.push_all([NewMessage(b"\xff", key="k")])]
    queue.push("later", delay="1h")
    assert [each.id for each in queue.peek(max=5)] == ids
    first, second = queue.claim(max=5, lease="1m")
    assert (first.text(), first.key, first.attempt, second.data) == ("first", "k", 1, b"\xff")
    assert first.lease_end > first.time
    status = queue.status()
    assert (status.depth, status.leased, status.delayed) == (3, 2, 1)
    assert queue.extend([first.receipt], "1h")[0].ok
    assert [each.ok for each in queue.ack([first.receipt, second.receipt])] == [True, True]
    stale = queue.ack(first.receipt)[0]
    assert (stale.ok, stale.code) == (False, "stale")
    assert queue.claim(wait="10ms") == []


def test_a_rejected_message_comes_back_dies_and_is_redriven(quipu, name):
    queue, dead = quipu.queue(name), quipu.queue(f"{name}.dead")
    assert queue.configure(max_attempts=2, shards=2, backoff="1h").max_attempts == 2
    pushed = queue.push("poison")
    messages = queue.consume(lease="1m")
    queue.reject([next(messages).receipt], delay="1ms", reason="bad")
    again = next(messages)
    assert (again.attempt, again.reason) == (2, "bad")
    queue.reject([again.receipt])
    died = eventually(dead.peek, "the dead letter")[0].dead_letter
    assert (died.id, died.attempts) == (pushed, 2)
    assert dead.redrive() == 1
    assert next(messages).text() == "poison"


def test_a_transaction_commits_only_with_a_good_receipt(quipu, name):
    queue = quipu.queue(name)
    queue.push("job")
    [message] = queue.claim()

    def process(tx):
        tx.store(name).patch("k", [{"op": "increment", "path": "/n", "value": 1}], create=True)
        tx.queue(name).ack(message.receipt)

    quipu.transaction(process)
    with pytest.raises(QuipuError, match="stale"):
        quipu.transaction(process)
    assert quipu.store(name).get("k") == {"n": 1}
    assert queue.status().depth == 0
