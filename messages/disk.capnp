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
  # at the first frame that it lacks or finds damaged, and after limits::fetch_bytes. But once it has
  # sent a cut it passes over gaps, since in tree order it has only those of its own shards.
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
  # Supervisor -> its reader: how does this term end here? A journal that is not open does not answer.
  color @0 :UInt32;
  term @1 :UInt32;
  shards @2 :List(UInt16);  # Whose lanes to look at: that of the cuts, or in tree order the batches'.
}

struct TermTail {
  # What one journal has synced of the end of a term.
  committed @0 :UInt32;     # It shows that this cut, and so every earlier one, is committed.
  cuts @1 :List(Log.Cut);   # The later ones. In tree order, each with its batch.
  torn @2 :List(Log.Cut);   # Later ones that a batch here carries, but that are not stored themselves.
  damaged @3 :Bool;         # A frame that might add to these is listed but unreadable.
}

struct Surveyed {
  color @0 :UInt32;
  term @1 :UInt32;
  tail @2 :TermTail;
  opening @3 :UInt32;  # How many times this process has opened its journal.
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
