#include "messages/flow/views.hpp"

#include <fmt/format.h>

#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

std::string fault_json(const fault& why) {
  return why.empty() ? "null"
                     : fmt::format(R"({{"code":{},"message":{}}})", json_string(why.code),
                                   json_string(why.message));
}

std::string step_json(const step_view& step) {
  return fmt::format(
      R"({{"position":{},"kind":"{}","name":{},"status":"{}","tries":{},"seq":{},"error":{}{}}})",
      step.position, name_of(step.kind), json_string(step.name), name_of(step.status), step.tries,
      step.seq == no_seqnum ? "null" : fmt::format(R"("{}")", raw(step.seq)),
      fault_json(step.error), step.child.empty() ? "" : R"(,"child":)" + json_string(step.child));
}

template <class Item, class Write>
std::string array_json(const std::vector<Item>& items, const Write& write) {
  std::string text = "[";
  for (const Item& each : items) {
    text.append(text.size() > 1 ? "," : "").append(write(each));
  }
  return text + ']';
}

}  // namespace

std::string run_json(std::string_view flow, std::string_view id, const run_view& shown) {
  const std::string parent = shown.parent_id.empty() ? "null"
                                                     : fmt::format(R"({{"flow":{},"id":{}}})",
                                                                   json_string(shown.parent_flow),
                                                                   json_string(shown.parent_id));
  return fmt::format(
      R"({{"flow":{},"id":{},"status":"{}","result":{},"error":{},"version":{},)"
      R"("attempts":{},"parent":{},"created":"{}","updated":"{}","steps":{},"next":{}}})",
      json_string(flow), json_string(id), name_of(shown.status),
      shown.result.empty() ? "null" : std::string_view{shown.result}, fault_json(shown.error),
      json_string(shown.version), shown.attempts, parent, format_time(shown.created),
      format_time(shown.updated), array_json(shown.steps, step_json),
      shown.next == 0 ? "null" : std::to_string(shown.next));
}

std::string listed_json(const listed_run& shown) {
  return fmt::format(R"({{"id":{},"status":"{}"}})", json_string(shown.id), name_of(shown.status));
}

std::string list_json(const run_list& shown) {
  return fmt::format(R"({{"runs":{},"next":{}}})", array_json(shown.runs, listed_json),
                     shown.next.empty() ? "null" : json_string(shown.next));
}

std::string settings_json(const flow_settings& shown) {
  const auto endpoint_json = [](const endpoint& each) {
    return fmt::format(R"({{"version":{},"url":{},"timeout":"{}","concurrency":{}}})",
                       json_string(each.version), json_string(each.url),
                       format_duration(each.timeout), each.concurrency);
  };
  return fmt::format(R"({{"retention":"{}","endpoints":{}}})", format_duration(shown.retention),
                     array_json(shown.endpoints, endpoint_json));
}

}  // namespace quipu::flow
