@0xf62f30af6f242401;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";

# The protocol between a client and a gateway. A connection serves one color. The client sends
# Hello and waits for Welcome; then it may send Submission, Queries, Credit and Command.
# After a Reset or a lost connection it connects again and resends whatever is unanswered.

struct Failure {
  code @0 :UInt8;  # A quipu::error_code.
  message @1 :Text;
  last @2 :UInt64;
  guard @3 :UInt16;
}

struct Hello {
  color @0 :Text;
}

struct Welcome {
  cluster @0 :UInt64;
  color @1 :UInt32;  # 0 if no engine can be reached: only commands may be sent.
  obstacle @2 :Failure;
  # Set if writes cannot go ahead. With `no_space`, new appends must be refused and other entries
  # may be sent; with anything else, all entries wait. A change ends the connection.
}

struct Reset {
  # The last message of a connection. With `invalid` or `absent`, trying again will not help.
  why @0 :Failure;
}

struct Hangup {
  # The connection is gone. Front end -> gateway -> engine, on the connection's behalf.
}

struct Outcomes {
  writer @0 :UInt64;
  firstCounter @1 :UInt64;
  outcomes @2 :List(Log.Outcome);
  position @3 :UInt64;  # The seqnum through which the engine has applied the log.
}

enum Level {
  latest @0;
  ticket @1;
  stale @2;
}

struct Query {
  id @0 :UInt64;
  level @1 :Level;
  position @2 :UInt64;  # The Ticket's bound for this color.
  book @3 :Text;        # For `books`: list those after this name. "*" reads the whole color.
  tag @4 :Text;         # For `tags`: list those after this one. For `recall`: the idempotency key.
  hasFrom @5 :Bool;     # Without it, start at the first live record, or the last in reverse.
  from @6 :UInt64;
  to @7 :UInt64;        # Inclusive, in the direction of the read.
  reverse @8 :Bool;
  limit @9 :UInt32;
  waitMillis @10 :UInt32;
  union {
    records @11 :Void;
    getAux @12 :Void;  # Of the record `from`.
    setAux @13 :Data;
    books @14 :Void;
    tags @15 :Void;
    recall @16 :UInt64;  # The request's fingerprint. Answered with `outcome`.
  }
  prefix @17 :Text;  # Of the books or tags to list.
  headsOnly @18 :Bool;
  withAux @19 :Bool;
  cacheOnly @20 :Bool;  # Auxiliary data is set in, or read from, this engine's cache alone.
}

struct Queries {
  queries @0 :List(Query);
}

struct Found {
  seq @0 :UInt64;
  time @1 :Int64;
  tags @2 :List(Text);
  data @3 :Data;
  size @4 :UInt32;
  aux @5 :Data;
  book @6 :Text;  # In a read of the whole color.
}

struct Tag {
  name @0 :Text;
  first @1 :UInt64;
  firstTime @2 :Int64;
  last @3 :UInt64;
  lastTime @4 :Int64;
  count @5 :UInt64;
}

struct Book {
  name @0 :Text;
  last @1 :UInt64;
  retention @2 :Log.Retention;
}

struct Page {
  id @0 :UInt64;
  hasNext @1 :Bool;
  next @2 :UInt64;
  union {
    records @3 :List(Found);
    aux @4 :Data;
    books @5 :List(Book);
    failure @6 :Failure;
    tags @7 :List(Tag);
    outcome @8 :Log.Outcome;  # Null if the key has no accepted outcome.
  }
}

struct Pages {
  pages @0 :List(Page);
  position @1 :UInt64;
}

struct Credit {
  # Returns the bytes of Pages that the client has taken. An engine stops when too many are owed.
  bytes @0 :UInt32;
}

struct Command {
  # An operator's request, such as "status". Argument and answer are JSON.
  id @0 :UInt64;
  name @1 :Text;
  argument @2 :Text;
}

struct Answer {
  id @0 :UInt64;
  union {
    json @1 :Text;
    failure @2 :Failure;
  }
}

struct Ticket {
  # Travels packed and in base64url, after one version character.
  cluster @0 :UInt64;
  bounds @1 :List(Bound);

  struct Bound {
    color @0 :UInt32;
    position @1 :UInt64;
  }
}
