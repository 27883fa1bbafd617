#include "messages/flow/screening.hpp"

#include <capnp/serialize.h>
#include <kj/exception.h>

#include "messages/flow/codec.hpp"
#include "messages/library.capnp.h"
#include "messages/library.hpp"
#include "messages/log.capnp.h"

namespace quipu::flow {
namespace {

/// Such a record holds nothing, and is collected with the flow's finished runs.
bool only_spends_key(wire::Record::Reader record) {
  const auto tags = record.getTags();
  return record.getSize() == 0 && tags.size() == 1 && view_of(tags[0]).starts_with(ended_prefix);
}

result<> screen_records(wire::Submission::Reader submission) {
  for (const auto record : submission.getRecords()) {
    if (view_of(record.getBook()) == runs_book && !only_spends_key(record)) {
      return fail(error_code::invalid, "only a node writes the records of workflows");
    }
  }
  return {};
}

result<> screen_settings(const settings_request& asked, const allow_list& allowed) {
  if (asked.action == settings_action::announce_color) {
    return fail(error_code::invalid, "only a node announces a color: register an endpoint in it");
  }
  if (asked.action == settings_action::add_endpoint) {
    return allowed.admit(asked.callee.url).map([](const function_address& /*admitted*/) {});
  }
  return {};
}

// The request is read in place. The actor checks the whole of it.
result<> screen_call(wire::Calls::Call::Reader call, const allow_list& allowed) {
  const capnp::Data::Reader bytes = call.getRequest();
  const kj::ArrayPtr<const capnp::word> words{reinterpret_cast<const capnp::word*>(bytes.begin()),
                                              bytes.size() / sizeof(capnp::word)};
  capnp::FlatArrayMessageReader request{words};
  if (call.getType() == capnp::typeId<schema::SettingsRequest>()) {
    return screen_settings(decode(request.getRoot<schema::SettingsRequest>()), allowed);
  }
  if (call.getType() == capnp::typeId<schema::Exchange>() &&
      request.getRoot<schema::Exchange>().getCallsEndpoints()) {
    return fail(error_code::invalid, "only a node calls endpoints: poll for flows by name");
  }
  return {};
}

}  // namespace

result<> screen(const message& request, const allow_list& allowed) try {
  if (request.is<wire::Submission>()) {
    return screen_records(request.as<wire::Submission>());
  }
  if (request.is<wire::Calls>() && request.as<wire::Calls>().getLibrary() == raw(library::flow)) {
    for (const auto call : request.as<wire::Calls>().getCalls()) {
      if (auto screened = screen_call(call, allowed); !screened) {
        return screened;
      }
    }
  }
  return {};
} catch (const kj::Exception& malformed) {
  return fail(error_code::invalid,
              std::string{"malformed message: "} + malformed.getDescription().cStr());
}

}  // namespace quipu::flow
