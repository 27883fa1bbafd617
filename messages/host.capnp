@0xd02f899e53513444;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");

# Between a node's host and its actors.

struct Address {
  node @0 :UInt32;
  kind @1 :UInt8;  # A quipu::role_kind.
  color @2 :UInt32;
  term @3 :UInt32;
  index @4 :UInt32;
}

struct LinkUp {
  # Host -> supervisor. Until LinkDown, what is sent to this node arrives once, and in order.
  node @0 :UInt32;
}

struct LinkDown {
  # Host -> supervisor: once for each LinkUp, after all that the link delivered.
  node @0 :UInt32;
}

struct Heard {
  # Host -> supervisor, at a bounded rate: traffic for other actors is arriving from this node.
  node @0 :UInt32;
}

struct Crashed {
  # Host -> supervisor: the actor threw, and has been stopped.
  actor @0 :Address;
  why @1 :Text;
}

struct Shutdown {
  # Host -> supervisor: hand this node's roles over, then exit.
}

struct Inspect {
  # To any actor.
  id @0 :UInt64;
}

struct Inspected {
  id @0 :UInt64;
  mailbox @1 :UInt32;
  state @2 :Text;  # A JSON object.
}

struct Crash {
  # To any actor, in a drill.
}
