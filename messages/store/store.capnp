@0xd3f1a6c25b7e9041;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::stores::schema");

# What a store's book holds besides documents and patches, and the calls to the store's actor.
# Times are microseconds of log time.

struct View {
  # An object's state. It is the body of a snapshot record, and of auxiliary data.
  asOf @0 :UInt64;     # Reflects every record through this seqnum, which is below its own.
  changed @1 :UInt64;  # The last write that had an effect.
  time @2 :Int64;
  patches @3 :UInt64;  # Since the last put or deletion.
  value @4 :Data;      # Empty if the object is absent.
  saved @5 :UInt64;    # How many of the patches a snapshot record covers already.
}

struct Charter {
  # A store's settings and horizon. The last sound one counts.
  history @0 :Int64;
  views @1 :UInt8;
  snapshotEvery @2 :UInt32;
  horizon @3 :UInt64;
  horizonTime @4 :Int64;
  notBefore @5 :Int64;  # It is unsound if committed earlier, so a fast clock expires nothing.
}

struct KeptEffect {
  # What a keyed patch or deletion did.
  value @0 :Data;  # The new document, if it is small.
  code @1 :UInt8;  # Of its error, or 0.
  reason @2 :Text;
  last @3 :UInt64;
}

struct KeptResults {
  # What a keyed transaction answered.
  request @0 :UInt64;  # A hash of its key and fingerprint.
  snapshot @1 :UInt64;
  results @2 :List(Result);

  struct Result {
    page @0 :Objects;
    place @1 :Int32;  # Of the step's record in the entry, or -1.
  }
}

struct Moment {
  union {
    newest @0 :Void;
    seq @1 :UInt64;
    time @2 :Int64;
  }
}

struct Get {
  store @0 :Text;
  keys @1 :List(Text);
  at @2 :Moment;
  values @3 :Bool;
}

struct Listing {
  store @0 :Text;
  prefix @1 :Text;
  after @2 :Text;
  limit @3 :UInt32;
  at @4 :Moment;
  values @5 :Bool;
}

struct Versions {
  store @0 :Text;
  key @1 :Text;
  after @2 :UInt64;
  limit @3 :UInt32;
}

struct Effect {
  # Asks what the patch or deletion at `seq` did. It fails as that did.
  store @0 :Text;
  key @1 :Text;
  seq @2 :UInt64;
}

struct Objects {
  # Answers all four.
  objects @0 :List(Object);
  tails @1 :List(UInt64);
  next @2 :Text;
  through @3 :UInt64;  # The snapshot, or how far the versions have been searched.

  struct Object {
    key @0 :Text;
    version @1 :UInt64;
    time @2 :Int64;
    value @3 :Data;
  }
}

struct Describe {
  store @0 :Text;
}

struct Description {
  charter @0 :Charter;
  seq @1 :UInt64;
}
