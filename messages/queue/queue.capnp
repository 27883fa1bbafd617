@0x8bb7b75cf20f03e9;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire::queue");

# Times are log time, and spans are microseconds. A stored record is its content, one of these
# structs, that struct's size in 4 bytes, and the format's version in 1. Only messages have content.

struct Envelope {
  # Of a message. It is left out if it has nothing to say.
  key @0 :Text;
  ticket @1 :Text;
  delay @2 :Int64;
  origin @3 :Origin;  # In a dead-letter queue.
  shelved @4 :Held;   # In a copy under `due/SECOND`.

  struct Origin {
    queue @0 :Text;
    id @1 :UInt64;
    attempts @2 :UInt32;
    reason @3 :Text;
  }
}

struct Settings {
  shards @0 :UInt32;
  maxAttempts @1 :UInt32;
  backoff @2 :Int64;
  maxBackoff @3 :Int64;
  deadLetter @4 :Text;
}

struct Receipt {
  id @0 :UInt64;
  lease @1 :UInt64;
}

struct Notice {
  # Client -> `inbox`.
  union {
    settings @0 :Settings;
    ack @1 :Receipt;
  }
}

struct Held {
  # A message that has been taken from its stream and is not finished. See held_message.
  id @0 :UInt64;
  pushed @1 :Int64;
  streamKind @2 :UInt8;
  streamNumber @3 :UInt64;
  place @4 :UInt64;
  bytes @5 :UInt32;
  phase @6 :UInt8;
  attempts @7 :UInt32;
  until @8 :Int64;
  since @9 :Int64;
  lease @10 :UInt64;
  token @11 :UInt64;
  pin @12 :UInt64;
  reason @13 :Text;

  # What is not known until the step is ordered. See change.
  timed @14 :Bool;
  placeOffset @15 :UInt16;
  pinOffset @16 :UInt16;

  reissued @17 :Bool;
}

struct Step {
  # Steward -> `steps`. All of it is absolute, so replay can begin at the start of any snapshot.
  previous @0 :UInt64;
  snapshot @1 :UInt64;
  endsSnapshot @2 :Bool;

  settings @3 :Settings;
  lanes @4 :List(Cursor);
  inbox @5 :UInt64;
  shelf @6 :UInt64;
  shelfNext @7 :UInt64;
  shelved @8 :UInt64;

  changes @9 :List(Held);
  finished @10 :List(UInt64);
  memos @11 :List(Memo);
  forgotten @12 :UInt64;

  struct Cursor {
    next @0 :UInt64;
    taken @1 :UInt64;
  }
}

struct Memo {
  # The outcome of a settlement or a redrive, and the reply to one.
  token @0 :UInt64;
  moved @1 :UInt32;
  made @2 :UInt64;
  stale @3 :List(Bool);  # For each receipt, or empty if none was.
}

struct Call {
  # Client -> steward. See queue_call.
  queue @0 :Text;
  kind @1 :UInt8;
  verb @2 :UInt8;
  token @3 :UInt64;
  max @4 :UInt32;
  hasSpan @5 :Bool;
  span @6 :Int64;
  receipts @7 :List(Receipt);
  reason @8 :Text;
  to @9 :Text;
  through @10 :UInt64;
  since @11 :UInt64;
}

struct Messages {
  # Answers a claim or a peek.
  cluster @0 :UInt64;
  color @1 :UInt32;
  shards @2 :UInt32;
  messages @3 :List(Message);

  struct Message {
    id @0 :UInt64;
    pushed @1 :Int64;
    attempt @2 :UInt32;
    lease @3 :UInt64;
    leaseEnd @4 :Int64;
    reason @5 :Text;
    record @6 :Data;
  }
}

struct Pinned {
  pin @0 :UInt64;
}

struct Purged {
  seq @0 :UInt64;
  time @1 :Int64;
}

struct Names {
  names @0 :List(Text);
  more @1 :Bool;
}

struct Status {
  ready @0 :UInt64;
  delayed @1 :UInt64;
  leased @2 :UInt64;
  oldestAge @3 :Int64;
  settings @4 :Settings;
}
