#include "tests/simulation/world/message_text.hpp"

#include <capnp/dynamic.h>
#include <capnp/schema-loader.h>
#include <capnp/serialize.h>

#include "messages/cluster.capnp.h"
#include "messages/host.capnp.h"
#include "messages/index.capnp.h"
#include "messages/library.capnp.h"
#include "messages/order.capnp.h"
#include "messages/repair.capnp.h"

namespace quipu::wire {
namespace {

template <class... Types>
struct catalogue : capnp::SchemaLoader {
  catalogue() { (loadCompiledTypeAndDependencies<Types>(), ...); }
};

using all_messages =
    catalogue<Accept, Answer, AskCuts, AskDurable, AskTail, Calls, Closed, Colors, Cuts, Durable,
              Replies, Aux, AuxReply, Batch, Checkpoint, Clock, Command, Committed, Crash, Crashed,
              Credit, CutSynced, DiskHealth, Duties, EngineStatus, Fetch, Fetched, FindExpired,
              ForgetAux, Hangup, Heard, Hello, Holdings, IndexFailed, IndexRows, Inspect, Inspected,
              LinkDown, LinkUp, ListBooks, ListManifest, ListTags, Sift, Load, Loaded, Manifest,
              Open, Opened, Outcomes, Pages, Prepare, Probe, Progress, Pulse, Queries, ReadIndex,
              Reopen, Report, Reset, Routes, Save, Saved, Seal, Sealed, Shutdown, Survey, Surveyed,
              Synced, Tail, View, Vote, Welcome>;

}  // namespace
}  // namespace quipu::wire

namespace quipu::simulation {

std::string text_of(const message& body) {
  constexpr std::size_t most_characters = 600;
  static const wire::all_messages schemas;
  const auto* const words = reinterpret_cast<const capnp::word*>(body.bytes().data());
  capnp::FlatArrayMessageReader reader{{words, body.size() / sizeof(capnp::word)}};
  KJ_IF_MAYBE (schema, schemas.tryGet(body.type())) {
    const auto root = reader.getRoot<capnp::DynamicStruct>(schema->asStruct());
    return std::string{kj::str(schema->getShortDisplayName(), root).cStr()}.substr(0,
                                                                                   most_characters);
  }
  return "a message of type " + std::to_string(body.type());
}

}  // namespace quipu::simulation
