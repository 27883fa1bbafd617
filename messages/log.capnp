@0xc34204dc6988a902;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");

# What the log is made of. Batches and cuts are stored in the journal exactly as they are sent.
# Times are log time, in microseconds since 1970.

struct Record {
  book @0 :Text;
  tags @1 :List(Text);
  offset @2 :UInt32;  # The record's bytes are bodies[offset, offset + size) of its submission.
  size @3 :UInt32;
}

struct Guard {
  # Holds if the last accepted, untrimmed record of the stream is `last`; 0 means "there is none".
  book @0 :Text;
  tag @1 :Text;  # Empty for the whole book.
  last @2 :UInt64;
}

struct Conditions {
  guards @0 :List(Guard);
  deadline @1 :Int64;      # The entry is void if its cut is later. 0 for none.
  key @2 :Text;            # An idempotency key, or empty.
  fingerprint @3 :UInt64;  # Of the request: a repeat of the key must match it.
  keyNeedsAcceptance @4 :Bool;  # A void entry leaves its key unspent.
}

struct Trim {
  book @0 :Text;
  tag @1 :Text;  # Empty for the whole book.
  before @2 :UInt64;
  policy @3 :UInt64;
  # Set when retention asks for the trim: it does nothing unless the book's retention is still the
  # one that the entry with this seqnum set.
}

struct Retention {
  book @0 :Text;
  maxAge @1 :Int64;  # Microseconds. 0 keeps everything, as does 0 bytes.
  maxBytes @2 :UInt64;
}

struct Entry {
  # Accepted or void as a whole. It takes a seqnum for each record, or one if it has no records.
  conditions @0 :Conditions;
  union {
    append @1 :UInt16;  # How many of the submission's records are this entry's.
    enroll @2 :Void;    # Registers a writer, whose id is this entry's seqnum.
    trim @3 :Trim;
    deleteBook @4 :Text;
    retain @5 :Retention;
    trims @6 :List(Trim);
  }
}

struct Submission {
  # Consecutive entries of one writer. Client -> engine; answered by Outcomes.
  writer @0 :UInt64;  # 0 for no writer, and so no deduplication.
  firstCounter @1 :UInt64;
  seen @2 :UInt64;  # The writer has the outcome of every counter below this one.
  entries @3 :List(Entry);
  records @4 :List(Record);
  bodies @5 :Data;
}

struct Batch {
  # Engine -> replica -> journal. Its records are indexed from 0 across all its submissions.
  color @0 :UInt32;
  term @1 :UInt32;
  shard @2 :UInt16;
  number @3 :UInt32;  # From 1 in each shard.
  submissions @4 :List(Submission);
  form @5 :Form;
  kept @6 :List(UInt16);  # When thinned: the original index of each record, ascending.

  # In tree order, a batch carries its own cut, and the journal stores the two together.
  cut @7 :UInt32;  # 0 in metalog order, and once thinned.
  time @8 :Int64;
  committed @9 :UInt32;  # The last cut that its engine had applied.
  applied @10 :List(UInt32);  # For each shard, its last batch at or below that cut.

  enum Form {
    whole @0;
    head @1;     # No bodies: enough to judge and index.
    thinned @2;  # One submission of the live records and no entries: enough to read.
  }
}

struct Cut {
  # Primary -> sequencer -> journal. Orders the batches since the last cut by (shard, number).
  color @0 :UInt32;
  term @1 :UInt32;
  number @2 :UInt32;  # From 1 in each term.
  time @3 :Int64;
  progress @4 :List(UInt32);  # For each shard, its last batch that is ordered.

  # In tree order there is no `progress`: the cut orders this one batch.
  shard @5 :UInt16;
  batch @6 :UInt32;
}

struct Mark {
  # A place in a color's order, just after a cut. Cut 0 is the start of the term.
  term @0 :UInt32;
  cut @1 :UInt32;
  counter @2 :UInt32;  # Of the last seqnum given out.
  time @3 :Int64;
  progress @4 :List(UInt32);
  proven @5 :List(UInt32);  # In tree order: the furthest `applied` of the batches up to here.
}

enum Verdict {
  accepted @0;
  guardFailed @1;
  late @2;
  keyReused @3;      # The idempotency key belongs to another request.
  outOfTurn @4;      # Not the writer's next counter, and no outcome is kept for it.
  unknownWriter @5;
}

struct Outcome {
  verdict @0 :Verdict;
  guard @1 :UInt16;  # Which guard failed.
  seq @2 :UInt64;    # The entry's first seqnum; after a failed guard, the record that won.
  time @3 :Int64;
  repeated @4 :Bool;  # It is the outcome of an earlier entry with the same idempotency key.
}
