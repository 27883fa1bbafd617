@0xe299b79b17c93764;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";

# Ordering within one term. Nothing here is resent: a lost message ends the term.

struct Progress {
  # Replica -> primary: every batch of the sender's shard through `synced` is on its disk.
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

struct AskTail {
  # Engine -> sequencers. An answer is also the proof that its sender is not sealed.
  round @0 :UInt64;
}

struct Tail {
  round @0 :UInt64;
  committed @1 :UInt32;  # Only the primary's counts.
}

struct Clock {
  # Supervisor -> its primaries: log time is now the node's steady clock plus this.
  offset @0 :Int64;
}
