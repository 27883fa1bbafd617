@0xe81b6f02c47d9a35;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire::flow");
using Flow = import "/messages/flow/flow.capnp";

struct Record {
  # Every record of the book flow:runs. Its tag says which list it has; a fence has none.
  version @0 :UInt16;
  events @1 :List(Flow.Event);  # r/FLOW/ID: what happened to a run.
  rows @2 :List(Row);           # table: changes to the table of unfinished work.
  ended @3 :List(Text);         # e/FLOW/STATUS: the ids of runs that finished in this entry.
}

struct Row {
  # See records.hpp.
  key @0 :Text;
  union {
    erased @1 :Void;
    run :group {
      status @2 :UInt8;
      since @3 :Int64;
      due @4 :Int64;
      lease @5 :Int64;
      version @6 :Text;
    }
    claim :group {
      owner @7 :Text;
      lock @8 :Text;
      run @9 :Text;
      age @10 :Text;
    }
    notice :group {
      run @11 :Text;
      child @12 :Text;
      event @13 :Flow.Event;
    }
    transaction :group {
      age @14 :Text;
      doomed @15 :Bool;
    }
    cell :group {
      effect @16 :Flow.Event;
      version @17 :UInt64;
    }
    settings @18 :Flow.Settings;
  }
}
