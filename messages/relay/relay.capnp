@0xc156a7ae4f011627;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire::relay");

# Multi-color append. An append's *part* for a color is its records for that color, and is known by
# the seqnum that the first of them has in the broker. Colors are named by id, since a name can be
# used again. books.hpp says where each kind of record is kept.

struct Carried {
  # One of the user's records, on its way through the broker.
  format @0 :UInt8;
  following @1 :UInt16;  # How many more records the part has. They have the next seqnums.
  choice @2 :UInt64;     # In the home color's part of a keyed append: the seqnum of its Itinerary.
  book @3 :Text;
  tags @4 :List(Text);
  data @5 :Data;
}

struct Manifest {
  # Starts an entry that a relay writes to a target. The parts' records follow it, in this order.
  format @0 :UInt8;
  parts @1 :List(Part);

  struct Part {
    id @0 :UInt64;
    choice @1 :UInt64;
    records @2 :UInt16;
  }
}

struct Cursor {
  # Ends that entry, which is guarded on the Cursor before it.
  format @0 :UInt8;
  through @1 :UInt64;  # The broker has nothing more for this target up to this seqnum.
}

struct Plan {
  # Client -> the relay of the append's home color, which is its first. Answered by an Itinerary.
  colors @0 :List(Text);
  key @1 :Text;  # The idempotency key, or empty.
  fingerprint @2 :UInt64;
  shunned @3 :UInt32;     # A broker that has turned the append away.
  voidChoice @4 :UInt64;  # This Itinerary of the key, and all before it, ran into a fence.
}

struct Itinerary {
  # Also logged under an append's key, so that a repeat goes the same way when colors have changed.
  format @0 :UInt8;
  cluster @1 :UInt64;
  brokerName @2 :Text;
  broker @3 :UInt32;
  targets @4 :List(UInt32);  # In the order of the Plan's colors.
  choice @5 :UInt64;         # Where it is logged; 0 without a key, and in the record itself.
  relayed @6 :UInt64;        # The first part, if the broker took the append and has gone since.
}

struct Await {
  # Client -> the relay of a target. Answered by a Landing.
  broker @0 :UInt32;
  target @1 :UInt32;
  part @2 :UInt64;
}

struct Landing {
  seq @0 :UInt64;  # Of the part's first record in the target; 0 if it has not arrived yet.
  time @1 :Int64;
}
