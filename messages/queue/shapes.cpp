#include "messages/queue/shapes.hpp"

#include <absl/strings/escaping.h>
#include <boost/json/value.hpp>

#include "messages/queue/checks.hpp"
#include "messages/spelling.hpp"

namespace quipu::queues {

namespace json = boost::json;

json::object json_of(const queued_message& shown, json::storage_ptr memory) {
  json::object fields(8, std::move(memory));
  fields["id"] = std::to_string(raw(shown.id));
  if (shown.receipt != lease_receipt{}) {
    fields["receipt"] = shown.receipt.text();
    fields["lease_end"] = format_time(shown.lease_end);
  }
  fields["attempt"] = shown.attempt;
  fields["time"] = format_time(shown.time);
  fields["shard"] = shown.shard;
  fields["ticket"] = shown.ticket.text();
  if (!shown.key.empty()) {
    fields["key"] = shown.key;
  }
  if (!shown.reason.empty()) {
    fields["reason"] = shown.reason;
  }
  if (const auto& from = shown.dead_letter) {
    fields["dead_letter"] = {{"queue", from->queue},
                             {"id", std::to_string(raw(from->id))},
                             {"attempts", from->attempts},
                             {"reason", from->reason}};
  }
  const bool is_text = is_utf8(shown.data);
  fields[is_text ? "data" : "data_base64"] = is_text ? shown.data : absl::Base64Escape(shown.data);
  return fields;
}

json::object json_of(const settings& shown, std::string_view queue) {
  return {
      {"shards", shown.shards},
      {"max_attempts", shown.max_attempts == 0 ? json::value() : json::value(shown.max_attempts)},
      {"backoff", format_duration(shown.backoff)},
      {"max_backoff", format_duration(shown.max_backoff)},
      {"dead_letter", dead_letter_queue(shown, queue)}};
}

json::object json_of(const status& shown, std::string_view queue) {
  using std::chrono::milliseconds;
  const auto& age = shown.oldest_age;
  return {{"depth", shown.depth()},
          {"ready", shown.ready},
          {"delayed", shown.delayed},
          {"leased", shown.leased},
          {"oldest_age_ms", age ? json::value(*age / milliseconds{1}) : json::value()},
          {"settings", json_of(shown.settings, queue)}};
}

json::object json_of(const lease_receipt& receipt, bool accepted) {
  json::object fields{{"receipt", receipt.text()}, {"ok", accepted}};
  if (!accepted) {
    fields["code"] = "stale";
    fields["message"] = stale_receipt(receipt).message;
  }
  return fields;
}

}  // namespace quipu::queues
