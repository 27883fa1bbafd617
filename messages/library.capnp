@0x925179352c4c47d1;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Client = import "client.capnp";

# Calls to a library's actor. They travel on a client's connection, beside what client.capnp has.
# Each library's own schema has its requests and replies.

struct Calls {
  library @0 :UInt8;  # A quipu::library.
  calls @1 :List(Call);

  struct Call {
    id @0 :UInt64;
    level @1 :Client.Level;
    position @2 :UInt64;  # The Ticket's bound for this color.
    waitMillis @3 :UInt32;
    type @4 :UInt64;      # Of the message in `request`.
    request @5 :Data;
  }
}

struct Replies {
  library @0 :UInt8;
  position @1 :UInt64;  # Covers all that the library has read or written.
  replies @2 :List(Reply);

  struct Reply {
    id @0 :UInt64;
    type @1 :UInt64;
    union {
      body @2 :Data;
      failure @3 :Client.Failure;
    }
  }
}

struct ReplyCredit {
  # Returns the bytes of Replies that the client has taken.
  library @0 :UInt8;
  bytes @1 :UInt32;
}
