@0xe299b79b17c93764;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";

# Ordering within one term. Nothing here is resent: a lost message ends the term.

struct Progress {
  # Replica -> primary, or in tree order its shard's engine: every batch of the sender's shard
  # through `synced` is on its disk.
  synced @0 :UInt32;
}

struct CutSynced {
  # Sequencer -> primary.
  number @0 :UInt32;
}

struct Committed {
  # Primary -> engines: this cut, and so every earlier one, is durable.
  cut @0 :Log.Cut;
}

struct AskCuts {
  # Engine or tree node -> the tree node above it. Answered with Cuts, in order, though one answer
  # may serve several requests.
  count @0 :UInt32;
}

struct Cuts {
  # Consecutive cut numbers, whose times are a microsecond apart. Each must be given a batch.
  first @0 :UInt32;
  count @1 :UInt32;
  time @2 :Int64;
}

struct Durable {
  # In tree order, a shard's engine -> the other engines: all its replicas have synced this much.
  term @0 :UInt32;
  shard @1 :UInt16;
  batch @2 :UInt32;
  committed @3 :UInt32;  # The last cut that the sender has applied.
}

struct AskDurable {
  # An engine that may have missed a Durable -> the writing engines, which send theirs again.
}

struct AskTail {
  # Engine -> sequencers. An answer is also the proof that its sender is not sealed.
  round @0 :UInt64;
}

struct Tail {
  round @0 :UInt64;
  cut @1 :UInt32;  # Only the first sequencer's counts: a primary's commit point, or an owner's last issue.
}

struct Clock {
  # Supervisor -> its primaries and owners: log time is now the node's steady clock plus this.
  offset @0 :Int64;
}
