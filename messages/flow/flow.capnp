@0xd3a7c15e9b24f681;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("quipu::wire::flow");

# Calls to the flow actor. docs/step-protocol.md says what the messages of workers mean.
# A value is JSON text, a time is microseconds of log time, and a span is microseconds.

struct Fault {
  code @0 :Text;
  message @1 :Text;
}

struct Event {
  # `type` is the index in quipu::flow::event. Each type uses the fields that its struct has.
  type @0 :UInt8;
  kind @1 :UInt8;
  status @2 :UInt8;
  continues @3 :Bool;
  position @4 :UInt32;
  number @5 :UInt32;
  time @6 :Int64;
  due @7 :Int64;
  seq @8 :UInt64;
  name @9 :Text;
  key @10 :Text;
  value @11 :Text;
  ticket @12 :Text;
  version @13 :Text;
  token @14 :Text;
  parent @15 :Text;
  transaction @16 :Text;
  why @17 :Fault;
}

struct Command {
  type @0 :UInt8;
  kind @1 :UInt8;
  hasKind @2 :Bool;
  keep @3 :Bool;
  inTransaction @4 :Bool;
  position @5 :UInt32;
  transaction @6 :UInt32;
  tryNumber @7 :UInt32;
  name @8 :Text;
  key @9 :Text;
  value @10 :Text;
  duration @11 :Text;
  ticket @12 :Text;
  why @13 :Fault;
  retry @14 :Retry;

  struct Retry {
    hasAttempts @0 :Bool;
    attempts @1 :UInt32;
    delay @2 :Int64;
    factor @3 :Float64;
    maxDelay @4 :Int64;
  }
}

struct Attempt {
  flow @0 :Text;
  run @1 :Text;
  key @2 :Text;
  number @3 :UInt32;
}

struct Endpoint {
  version @0 :Text;
  url @1 :Text;
  secret @2 :Text;
  timeout @3 :Int64;
  concurrency @4 :UInt32;
}

struct Exchange {
  worker @0 :Text;
  flows @1 :List(Offer);
  take @2 :UInt32;
  lease @3 :Int64;
  reports @4 :List(Report);
  callsEndpoints @5 :Bool;
  knownColors @6 :UInt32;

  struct Offer {
    name @0 :Text;
    version @1 :Text;
    draining @2 :Bool;
  }

  struct Report {
    of @0 :Attempt;
    seen @1 :UInt32;
    commands @2 :List(Command);
  }
}

struct Deliveries {
  # Answers an Exchange.
  deliveries @0 :List(Delivery);
  colors @1 :List(Text);

  struct Delivery {
    to @0 :Attempt;
    task @1 :Bool;
    more @2 :Bool;
    over @3 :Bool;
    from @4 :UInt32;
    version @5 :Text;
    events @6 :List(Event);
    endpoint @7 :Endpoint;
  }
}

struct RunRequest {
  action @0 :UInt8;
  force @1 :Bool;
  from @2 :UInt32;
  flow @3 :Text;
  id @4 :Text;
  name @5 :Text;
  value @6 :Text;
  version @7 :Text;
  token @8 :Text;
  ticket @9 :Text;
}

struct RunView {
  # Answers a RunRequest.
  status @0 :UInt8;
  isNew @1 :Bool;
  attempts @2 :UInt32;
  next @3 :UInt32;
  created @4 :Int64;
  updated @5 :Int64;
  result @6 :Text;
  why @7 :Fault;
  version @8 :Text;
  parentFlow @9 :Text;
  parentId @10 :Text;
  ticket @11 :Text;
  steps @12 :List(Step);

  struct Step {
    position @0 :UInt32;
    kind @1 :UInt8;
    status @2 :UInt8;
    tries @3 :UInt32;
    seq @4 :UInt64;
    name @5 :Text;
    child @6 :Text;
    why @7 :Fault;
  }
}

struct RunQuery {
  flow @0 :Text;
  hasStatus @1 :Bool;
  status @2 :UInt8;
  limit @3 :UInt32;
  after @4 :Text;
}

struct RunList {
  runs @0 :List(Run);
  next @1 :Text;

  struct Run {
    id @0 :Text;
    status @1 :UInt8;
  }
}

struct SettingsRequest {
  action @0 :UInt8;
  flow @1 :Text;
  retention @2 :Int64;
  endpoint @3 :Endpoint;
}

struct Settings {
  retention @0 :Int64;
  endpoints @1 :List(Endpoint);
}
