@0xe7b42c915a3d68f1;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::stores::schema");

# Calls that are about no one store. Only a library's actor can read or list its books.

struct Recall {
  seq @0 :UInt64;
  isEffect @1 :Bool;  # Of the record at `seq`. Otherwise the first outcome from `seq` on.
}

struct Recalled {
  data @0 :Data;  # Empty if none is kept.
}

struct ListStores {
  after @0 :Text;
  limit @1 :UInt32;
}

struct StoreNames {
  names @0 :List(Text);
  more @1 :Bool;
}
