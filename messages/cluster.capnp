@0xc63f7a8df398d44b;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";
using Disk = import "disk.capnp";
using View = import "view.capnp";

# Between supervisors, and what each keeps in its vault.

struct Roles {
  sequencer @0 :Bool;
  storage @1 :Bool;
  engine @2 :Bool;
}

struct Layout {
  # The agreed state of the cluster. A node sends each one that it adopts to its peers before
  # anything that depends on it, so no message names a term or a version that its receiver lacks.
  version @0 :UInt64;
  cluster @1 :UInt64;
  members @2 :List(Member);
  voters @3 :List(Voter);   # They agree on the next layout.
  votersSince @4 :UInt64;   # The version that last changed them.
  colors @5 :List(Color);
  history @6 :List(Reconfiguration);
  tree @7 :List(TreeNode);  # The root is first, and each other follows its parent.
  lastColor @8 :UInt32;     # No id is given out twice.

  struct TreeNode {
    name @0 :Text;
    parent @1 :Text;
    nodes @2 :List(UInt32);  # Whose engines ask it for numbers.
  }

  struct Member {
    name @0 :Text;
    http @1 :Text;
    peer @2 :Text;
    zone @3 :Text;
    roles @4 :Roles;
    retiring @5 :Roles;   # Taken away, but what they hold is not yet safe elsewhere.
    leaving @6 :Bool;     # Removed from the configuration.
    disk @7 :UInt64;      # 0 until the node has been seen.
    lost @8 :Bool;        # An operator has declared that disk lost.
    draining @9 :UInt64;  # The boot that is being drained, or 0.
  }

  struct Voter {
    node @0 :UInt32;
    disk @1 :UInt64;
  }

  struct Color {
    id @0 :UInt32;
    name @1 :Text;
    copies @2 :UInt32;
    minCopies @3 :UInt32;
    shards @4 :UInt32;
    sequencers @5 :UInt32;
    engines @6 :UInt32;
    term @7 :UInt32;              # The first that has not ended.
    live @8 :View.Placement;      # Of that term, if it has begun.
    closed @9 :List(ClosedTerm);  # The terms just before it. Older ones are known to the indexes.
    time @10 :Int64;              # No cut of an earlier term is later, and no cut of this one as early.
    order @11 :View.Order;
    owner @12 :Text;
    declared @13 :Bool;           # It is in cluster.toml.
    closing @14 :Bool;            # It is being removed.
  }

  struct ClosedTerm {
    lastCut @0 :UInt32;
    sequencers @1 :List(UInt64);    # Disks. None in tree order, where the cuts are with the batches.
    shards @2 :List(List(UInt64));  # The replicas that are known to have all that was ordered.
  }

  struct Reconfiguration {
    color @0 :Text;
    term @1 :UInt32;
    sequencer @2 :Text;  # Empty if the term could not be placed.
    cause @3 :Text;
    time @4 :Int64;
    sealMicros @5 :Int64;
    copyMicros @6 :Int64;
  }
}

struct Pulse {
  # To every peer, every 100 ms.
  wallClock @0 :Int64;
}

struct Report {
  # To every peer, when a link comes up and whenever any of it changes.
  boot @0 :UInt64;
  disk @1 :UInt64;
  cluster @2 :UInt64;
  version @3 :UInt64;        # Of its layout; 0 if it has none.
  syncedVersion @4 :UInt64;
  founding @5 :UInt64;       # If it has never held anything: a digest of its cluster.toml.
  health @6 :Disk.Health;
  stopping @7 :Bool;
  reaches @8 :List(UInt32);
  colors @9 :List(Color);
  restarts @10 :List(Restarts);

  struct Color {
    id @0 :UInt32;
    sealed @1 :UInt32;    # The last term that it has sealed.
    sealedBy @2 :UInt32;  # The node that asked it to, if one did.
    cause @3 :Text;
    engine @4 :View.EngineStatus;  # Set while it has an engine whose index is open.
    generation @5 :UInt32;         # Counts the engines that it has started.
    failing @6 :Bool;              # Its last engine could not write its index.
  }

  struct Restarts {
    kind @0 :UInt8;
    color @1 :UInt32;
    count @2 :UInt32;
  }
}

struct Seal {
  # Stop every role of the term. Nodes whose word bears on its end answer with Sealed.
  color @0 :UInt32;
  term @1 :UInt32;
  cause @2 :Text;
}

struct Sealed {
  color @0 :UInt32;
  term @1 :UInt32;
  tail @2 :Disk.TermTail;
  sure @3 :Bool;  # Nothing more can have been synced here and lost.
  disk @4 :UInt64;
}

# Single-decree Paxos, among the voters of the layout `version`, on the layout that follows it.

struct Ballot {
  round @0 :UInt64;
  boot @1 :UInt64;
}

struct Prepare {
  version @0 :UInt64;
  ballot @1 :Ballot;
}

struct Accept {
  version @0 :UInt64;
  ballot @1 :Ballot;
  value @2 :Layout;
}

struct Vote {
  # A voter's synced state, in answer to either. It is for the asker if `promised` is its ballot.
  version @0 :UInt64;
  promised @1 :Ballot;
  accepted @2 :Ballot;
  value @3 :Layout;  # The one accepted, unless that was under the ballot now promised.
}

struct VaultState {
  format @0 :UInt32;
  clusterName @1 :Text;
  nodeName @2 :Text;
  disk @3 :UInt64;
  layout @4 :Layout;
  promised @5 :Ballot;
  accepted @6 :Ballot;
  value @7 :Layout;
}
