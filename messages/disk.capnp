@0x9c90ed0b890d9235;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";

# Requests to the actors that own a node's journal and vault. Replies go to the sender.

struct Lane {
  # A numbered sequence of frames: the batches of one shard, or the cuts of one term.
  color @0 :UInt32;
  term @1 :UInt32;
  shard @2 :UInt16;  # 0xffff for cuts.
}

struct Synced {
  # The journal's answer to each Batch or Cut that it is sent. A failed write has no answer.
  lane @0 :Lane;
  number @1 :UInt32;
}

struct Fetch {
  # To a reader, which sends each frame as the Batch or Cut that it is, and then Fetched. It stops
  # at the first frame that it lacks or finds damaged, and after limits::fetch_bytes.
  id @0 :UInt64;
  lane @1 :Lane;
  first @2 :UInt32;
  count @3 :UInt32;
  heads @4 :Bool;  # Heads will do, and a thinned batch will not.
}

struct Fetched {
  id @0 :UInt64;
  count @1 :UInt32;
}

struct Survey {
  # Supervisor -> its reader: what is the last cut of this term that is synced here?
  # A journal that is not open does not answer.
  color @0 :UInt32;
  term @1 :UInt32;
}

struct Surveyed {
  color @0 :UInt32;
  term @1 :UInt32;
  last @2 :Log.Cut;    # The last readable one, if any.
  damaged @3 :Bool;    # A later one is listed but unreadable.
  opening @4 :UInt32;  # How many times this process has opened its journal.
}

struct Probe {
  # Supervisor -> an actor that blocks on the disk. Silence means a stall. It writes nothing.
}

enum Health {
  good @0;
  low @1;  # Free space is down to the reserve.
  failed @2;
  stalled @3;
}

struct DiskHealth {
  # The answer to Probe; the journal also sends it to the supervisor as soon as a write fails.
  health @0 :Health;
  why @1 :Text;
  opening @2 :UInt32;
}

struct Save {
  # Supervisor -> vault. A failed save is answered with DiskHealth instead of Saved.
  serial @0 :UInt64;
  bytes @1 :Data;
}

struct Saved {
  serial @0 :UInt64;
}
