@0xfcd06bf5588f3309;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire");
using Log = import "log.capnp";
using Disk = import "disk.capnp";

# Keeping the journal in step with the index: repairing what is missing, dropping what is dead.

struct ListManifest {
  # Keeper -> the tables of any node with an index of the color.
  id @0 :UInt64;
  from @1 :Disk.Lane;  # With `number`, the first batch to list. Order is (term, shard, number).
  number @2 :UInt32;
  limit @3 :UInt32;
}

struct Manifest {
  # The batches that hold live records. One that lies at or below `mark`, within the range that this
  # page covers, and is not listed, is dead for good. Tables with no usable index do not answer.
  id @0 :UInt64;
  mark @1 :Log.Mark;
  batches @2 :List(LiveBatch);
  more @3 :Bool;  # If not, the page covers everything from its start on.

  struct LiveBatch {
    term @0 :UInt32;
    shard @1 :UInt16;
    number @2 :UInt32;
    liveBytes @3 :UInt32;  # Of the live records' bodies.
    live @4 :Data;         # Record i is live if bit i % 8 of byte i / 8 is set.
  }
}

struct Duties {
  # Supervisor -> its keeper, whenever one of these changes, and at most ten times a second.
  colors @0 :List(Color);
  sources @1 :List(UInt32);  # The other nodes that can be reached and may hold frames.
  lastColor @2 :UInt32;
  # The highest color id that the layout has ever given out, or 0 if that is not known. Ids are
  # never reused, so a color at or below it that is not in `colors` has been removed for good.

  struct Color {
    id @0 :UInt32;
    floor @1 :Log.Mark;
    # Enough indexes are synced here that no frame at or below it is needed for replay. Dead records
    # and cuts may go, except its own cut, which a seal may yet ask for. Above it, nothing may.
    # Unset while too few indexes are known.
    indexes @2 :List(UInt32);   # The nodes to ask for the manifest, best first.
    indexedTerm @3 :UInt32;     # The first of them has synced all of every term through this one.
    deaths @4 :UInt64;          # Changes whenever records have left its manifest.
    wanted @5 :List(Disk.Lane); # Lanes of closed terms that this node is to hold from now on.
  }
}

struct Holdings {
  # Keeper -> its supervisor -> every supervisor, when it changes.
  color @0 :UInt32;
  throughTerm @1 :UInt32;  # `lanes` has every lane with live records in the terms through this one.
  lanes @2 :List(Holding);
  damaged @3 :UInt32;      # Frames of later terms that are damaged here and not yet mended.

  struct Holding {
    term @0 :UInt32;
    shard @1 :UInt16;
    whole @2 :Bool;  # This node has a good copy of each of its live records.
  }
}

struct ForgetAux {
  # Keeper -> its tables: these batches have been dropped, so their auxiliary data can go too.
  lane @0 :Disk.Lane;
  numbers @1 :List(UInt32);
}
