@0x9b7f5d706b42e658;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";
using Disk = import "disk.capnp";

# Between an engine and the actor that owns its node's tables. That actor works in order, so a load
# sees every checkpoint that was sent before it.

struct Open {
  nonce @0 :UInt64;
  copyFrom @1 :UInt32;  # A node whose index should replace this one first, or 0.
}

struct Opened {
  nonce @0 :UInt64;
  stored @1 :Stored;
}

struct IndexFailed {
  # The index answers nothing more until it is opened again.
  nonce @0 :UInt64;
  damaged @1 :Bool;
  why @2 :Text;
}

struct Row {
  key @0 :Data;
  value @1 :Data;  # Empty for a row that is absent, or to be erased.
}

struct Checkpoint {
  # All that has changed since the last one. It is written in one synced batch.
  mark @0 :Log.Mark;
  streams @1 :List(Stream);
  rows @2 :List(Row);

  struct Stream {
    key @0 :Data;
    runs @1 :Data;
    trimmed @2 :UInt64;  # The last record that is gone, if that has changed.
    deleted @3 :UInt64;  # The book's last record when it was deleted, if it was.
  }
}

struct Stored {
  # After each checkpoint, and whenever records have left the manifest.
  mark @0 :Log.Mark;
  deaths @1 :UInt64;
  retains @2 :Bool;  # Some book has a retention.
}

struct Load {
  streams @0 :List(Stream);
  rows @1 :List(Row);  # Keys only.

  struct Stream {
    key @0 :Data;
    at @1 :UInt64;
    reverse @2 :Bool;
    runs @3 :UInt32;  # About how many to bring; 0 brings only the trim point.
  }
}

struct Loaded {
  streams @0 :List(Stream);
  rows @1 :List(Row);

  struct Stream {
    key @0 :Data;
    trimmed @1 :UInt64;
    from @2 :UInt64;  # `runs` has every untrimmed record in [from, through].
    through @3 :UInt64;
    runs @4 :Data;
  }
}

struct ListBooks {
  # Answered with a Page.
  id @0 :UInt64;
  after @1 :Text;
  limit @2 :UInt32;
  prefix @3 :Text;
}

struct ListTags {
  # Answered with a Page.
  id @0 :UInt64;
  book @1 :Text;
  prefix @2 :Text;
  after @3 :Text;
  limit @4 :UInt32;
  unsaved @5 :List(Checkpoint.Stream);  # What the next checkpoint would change in it, by key.
}

struct Sift {
  # Answered with another Sift, without the records that have left the manifest.
  id @0 :UInt64;
  runs @1 :Data;
  reverse @2 :Bool;
}

struct FindExpired {
  # Answered with a Submission of the trims that retention calls for, which may be empty.
  now @0 :Int64;
}

struct ReadIndex {
  # Tables -> a peer's tables. Pages with one id come from one snapshot, each after the last.
  id @0 :UInt64;
  color @1 :UInt32;
  page @2 :UInt32;
}

struct IndexRows {
  id @0 :UInt64;
  color @1 :UInt32;
  rows @2 :List(Row);
  more @3 :Bool;
}

struct Aux {
  # Engine -> the tables on a shard's replicas, which answer with AuxReply. A value is stored, and
  # its absence asks for one. Other engines are sent new values too, and do not answer.
  id @0 :UInt64;
  lane @1 :Disk.Lane;
  batch @2 :UInt32;
  index @3 :UInt16;
  value @4 :Data;
}

struct AuxReply {
  id @0 :UInt64;
  value @1 :Data;
}

# The values of rows.

struct IndexRow {
  version @0 :UInt32;
  mark @1 :Log.Mark;
}

struct WriterRow {
  first @0 :UInt64;  # The counter of the first outcome. The next entry's follows the last one's.
  outcomes @1 :List(Log.Outcome);
}

struct KeyRow {
  fingerprint @0 :UInt64;
  outcome @1 :Log.Outcome;
}

struct RetentionRow {
  seq @0 :UInt64;
  retention @1 :Log.Retention;
}

struct BookRow {
  last @0 :UInt64;
  deleted @1 :UInt64;  # The book was deleted when this was its last record.
  records @2 :UInt64;  # These two count what has not been swept.
  bytes @3 :UInt64;
  debt @4 :UInt64;     # Records swept from the book, but not yet from its tags.
}
