@0xadaec7fc7efe617f;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";
using Client = import "client.capnp";

# Between a supervisor and its node's engines and gateway.

enum Order {
  metalog @0;
  tree @1;
}

struct Placement {
  # Who does what in one term of a color.
  term @0 :UInt32;
  sequencers @1 :List(UInt32);  # The first is the primary, or in tree order the owner.
  quorum @2 :UInt32;            # How many of them make a cut durable, or confirm a tail.
  engines @3 :List(UInt32);     # The first is on the color's steward.
  shards @4 :List(Shard);
  followers @5 :List(UInt32);   # Every node with an engine, placed or not: they hear of all commits.
  members @6 :List(Member);     # Every node that has a role in the term.
  tree @7 :List(Branch);        # In tree order: the owner, and the tree nodes that requests pass.

  struct Shard {
    engine @0 :UInt32;
    replicas @1 :List(UInt32);
    leaf @2 :UInt32;  # The place in `tree` at which its engine asks for numbers.
  }

  struct Branch {
    name @0 :Text;
    node @1 :UInt32;
    parent @2 :UInt32;  # An earlier place in `tree`.
  }

  struct Member {
    node @0 :UInt32;
    boot @1 :UInt64;
    disk @2 :UInt64;
  }
}

struct View {
  # Supervisor -> engine, whenever any of it changes.
  term @0 :UInt32;        # The first term that has not ended.
  live @1 :Placement;     # Of that term, if it has begun.
  sealed @2 :Bool;        # This node will do nothing more in it.
  ends @3 :List(UInt32);  # The last cut of each of the terms just before it, oldest first.
  peers @4 :List(Peer);   # The other nodes that can be reached.
  clockOffset @5 :Int64;  # As in Clock; 0 while too few voters can be heard.
  cacheUsers @6 :UInt32;  # How many of the node's other engines share its caches.

  struct Peer {
    node @0 :UInt32;
    saved @1 :UInt64;  # The position of its index on disk; 0 if it has none to offer.
  }
}

struct EngineStatus {
  # Engine -> supervisor, whenever any of it changes, once the index is open.
  ready @0 :Bool;  # Near enough to the tail to be placed.
  saved @1 :Log.Mark;
  deaths @2 :UInt64;
  waitingFor @3 :Text;
  usesCaches @4 :Bool;  # It has needed more than a token part of the node's caches.
}

struct Reopen {
  # Engine -> supervisor: replace me.
  copy @0 :Bool;  # The successor should copy a peer's index.
  failed @1 :Bool;  # The disk is at fault, so wait a little first.
  why @2 :Text;
}

struct Routes {
  # Supervisor -> gateway and libraries, whenever any of it changes.
  cluster @0 :UInt64;
  colors @1 :List(Route);
  obstacle @2 :Client.Failure;  # Set while the node has no layout, and so knows no colors.
  peers @3 :List(UInt32);       # The other nodes that can be reached.
  clockOffset @4 :Int64;        # As in View.
  highestColor @5 :UInt32;      # A color up to this id that is not listed has been removed.

  struct Route {
    name @0 :Text;
    color @1 :UInt32;
    reader @2 :UInt32;  # The nodes whose engines take this node's queries and submissions, or 0.
    writer @3 :UInt32;
    obstacle @4 :Client.Failure;
    generation @5 :UInt64;  # Changes when what was sent to them, or the steward, may have been lost.
    steward @6 :UInt32;     # The node whose libraries look after the color, or 0.
    lineage @7 :List(Text); # The tree nodes from the root down to the color's owner.
    closing @8 :Bool;       # It is being removed, once its relay has said Closed.
  }
}

struct Colors {
  # Supervisor -> tables. A color up to `last` that is not listed has been removed for good.
  last @0 :UInt32;
  ids @1 :List(UInt32);
}

struct Closed {
  # Relay -> supervisor, again and again: this closing color has nothing left to relay, and never will.
  color @0 :UInt32;
}
