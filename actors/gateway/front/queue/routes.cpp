#include <span>

#include <boost/json/monotonic_resource.hpp>
#include <fmt/compile.h>

#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/json_body.hpp"
#include "actors/gateway/front/reads.hpp"
#include "actors/gateway/front/writes.hpp"
#include "messages/queue/checks.hpp"
#include "messages/queue/operations.hpp"
#include "messages/queue/shapes.hpp"

namespace quipu {
namespace queues {
namespace {

namespace json = boost::json;

/// Room for an entry's worth of messages in base64.
constexpr std::size_t batch_body_bytes = 8_MiB;
constexpr std::uint32_t default_listed = 100;

/// A queue always answers at the latest level, but what a request asks for must be sound.
std::string queue_of(call& asked) {
  asked.level();
  return asked.book(asked.path(0), "queue");
}

std::string key_of(call& asked) {
  return std::move(asked.request().idempotency_key).value_or("");
}

identity identity_of(call& asked) {
  return {key_of(asked), random_token()};
}

std::string checked_key(call& asked, std::optional<std::string_view> key) {
  if (key) {
    asked.require(check_label("key", *key));
  }
  return std::string{key.value_or("")};
}

template <class Handler>
void push_all(call& asked, const std::string& name, std::vector<new_message> messages,
              Handler on_pushed) {
  if (session* log = asked.begin()) {
    push(*log, name, {std::move(messages), asked.sent_ticket(), key_of(asked)},
         asked.then<receipt>(std::move(on_pushed)));
  }
}

void push_message(call& asked) {
  const std::string name = queue_of(asked);
  std::vector<new_message> messages;
  messages.push_back({std::move(asked.request().body), checked_key(asked, asked.value("key")),
                      asked.option("delay", parse_duration).value_or(duration::zero())});
  push_all(asked, name, std::move(messages), [](call& done, const receipt& pushed) {
    done.reply(
        {.status = 201, .body = fmt::format(FMT_COMPILE(R"({{"id":"{}"}})"), raw(pushed.seq))});
  });
}

void push_batch(call& asked) {
  const std::string name = queue_of(asked);
  const json::value body = json_body(asked);
  const auto given = json_fields{asked, body, "the body", {"messages"}}.list("messages");
  std::vector<new_message> messages;
  messages.reserve(given.size());
  for (const json::value& each : given) {
    const json_fields fields{asked,
                             each,
                             fmt::format("messages[{}]", messages.size()),
                             {"data", "data_base64", "key", "delay"}};
    messages.push_back({data_from(fields), checked_key(asked, fields.text("key")),
                        fields.option("delay", parse_duration).value_or(duration::zero())});
  }
  push_all(asked, name, std::move(messages),
           [count = given.size()](call& done, const receipt& pushed) {
             json::array ids;
             for (std::size_t index = 0; index < count; ++index) {
               ids.emplace_back(seq_text(after(pushed.seq, index)));
             }
             done.reply_json(json::object{{"ids", std::move(ids)}}, 201);
           });
}

void reply_messages(call& asked, const message_list& found) {
  json::monotonic_resource memory;
  json::value body(json::object_kind, &memory);
  json::array& shown = body.get_object()["messages"].emplace_array();
  for (const queued_message& each : found.messages) {
    shown.emplace_back(json_of(each, &memory));
  }
  asked.reply_json(body);
}

void give_back(session& log, const std::string& name, const message_list& unseen) {
  settlement undone{.verb = verb::release};
  for (const queued_message& each : unseen.messages) {
    undone.receipts.push_back(each.receipt);
  }
  // If this fails, the messages come back when their leases end.
  settle(log, name, undone, [](const result<settled>&) {});
}

// The session is shared, so the steward cannot see this client leave. One that has only stopped
// sending is still answered, but after a wait it has most likely gone.
void claim_messages(call& asked) {
  const std::string name = queue_of(asked);
  claim_request request{.identity = identity_of(asked)};
  request.max = asked.option("max", parse_limit).value_or(request.max);
  request.lease = asked.option("lease", parse_duration).value_or(request.lease);
  request.wait = asked.option("wait", parse_duration).value_or(request.wait);
  session* log = asked.begin();
  const auto on_claimed = [log, name, waits = request.wait != duration::zero()](
                              call& done, message_list found) {
    const bool has_left = waits ? done.responder().hung_up() : done.responder().gone();
    if (has_left && !found.messages.empty()) {
      give_back(*log, name, std::exchange(found, {}));
    }
    reply_messages(done, found);
  };
  if (log != nullptr) {
    claim(*log, name, request, asked.then<message_list>(on_claimed));
  }
}

void peek_messages(call& asked) {
  const std::string name = queue_of(asked);
  const std::uint32_t max = asked.option("max", parse_limit).value_or(1);
  if (session* log = asked.begin()) {
    peek(*log, name, max, asked.then<message_list>(reply_messages));
  }
}

void settle_receipts(call& asked, const std::string& name, const json_fields& fields,
                     settlement request) {
  if (fields.find("receipts") == nullptr) {
    fields.fault("receipts", "is missing");
  }
  for (const std::string& each : fields.texts("receipts")) {
    request.receipts.push_back(asked.take(lease_receipt::parse(each), "receipts"));
  }
  request.identity = identity_of(asked);
  const auto on_settled = [receipts = request.receipts](call& done, const settled& outcome) {
    json::array results;
    for (std::size_t index = 0; index < receipts.size(); ++index) {
      results.emplace_back(json_of(receipts[index], outcome.accepted[index]));
    }
    done.reply_json(json::object{{"results", std::move(results)}});
  };
  if (session* log = asked.begin()) {
    settle(*log, name, request, asked.then<settled>(on_settled));
  }
}

void ack_messages(call& asked) {
  const std::string name = queue_of(asked);
  const json::value body = json_body(asked);
  settle_receipts(asked, name, {asked, body, "the body", {"receipts"}}, {.verb = verb::ack});
}

void extend_leases(call& asked) {
  const std::string name = queue_of(asked);
  const json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"receipts", "lease"}};
  settle_receipts(asked, name, fields,
                  {.verb = verb::extend, .span = fields.option("lease", parse_duration)});
}

void reject_messages(call& asked) {
  const std::string name = queue_of(asked);
  const json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"receipts", "delay", "reason"}};
  settle_receipts(asked, name, fields,
                  {.verb = verb::reject,
                   .span = fields.option("delay", parse_duration),
                   .reason = std::string{fields.text("reason").value_or("")}});
}

template <class Show>
void show_status(call& asked, Show show) {
  const std::string name = queue_of(asked);
  if (session* log = asked.begin()) {
    describe(*log, name, asked.then<status>([name, show](call& done, const status& found) {
      done.reply_json(show(found, name));
    }));
  }
}

void get_status(call& asked) {
  show_status(asked, [](const status& found, auto& name) { return json_of(found, name); });
}

void get_settings(call& asked) {
  show_status(asked, [](const status& found, auto& name) { return json_of(found.settings, name); });
}

std::optional<std::uint32_t> count_from(const json_fields& fields, std::string_view name) {
  const auto* given = fields.find(name);
  if (given == nullptr) {
    return std::nullopt;
  }
  json::error_code not_a_count;
  const auto count = given->to_number<std::uint32_t>(not_a_count);
  if (not_a_count || count == 0) {
    fields.fault(name, "must be a whole number above 0, or null for the default");
  }
  return count;
}

void put_settings(call& asked) {
  const std::string name = queue_of(asked);
  const json::value body = json_body(asked);
  const json_fields fields{
      asked, body, "the body", {"shards", "max_attempts", "backoff", "max_backoff", "dead_letter"}};
  settings chosen{.dead_letter = std::string{fields.text("dead_letter").value_or("")}};
  chosen.shards = count_from(fields, "shards").value_or(chosen.shards);
  chosen.max_attempts = count_from(fields, "max_attempts").value_or(chosen.max_attempts);
  chosen.backoff = fields.option("backoff", parse_duration).value_or(chosen.backoff);
  chosen.max_backoff = fields.option("max_backoff", parse_duration).value_or(chosen.max_backoff);
  if (session* log = asked.begin()) {
    configure(*log, name, chosen, key_of(asked),
              asked.then<receipt>([name, chosen](call& done, const receipt&) {
                done.reply_json(json_of(chosen, name));
              }));
  }
}

void redrive_messages(call& asked) {
  const std::string name = queue_of(asked);
  const redrive_request request{asked.value("to").value_or(""), asked.option("max", parse_limit),
                                key_of(asked)};
  if (session* log = asked.begin()) {
    redrive(*log, name, request, asked.then<redriven>([](call& done, const redriven& outcome) {
      done.reply_json(json::object{{"moved", outcome.moved}});
    }));
  }
}

void purge_queue(call& asked) {
  const std::string name = queue_of(asked);
  if (session* log = asked.begin()) {
    purge(*log, name, key_of(asked), asked.then<receipt>([](call& done, const receipt& purged) {
      done.reply_json(json::object{{"seq", seq_text(purged.seq)}});
    }));
  }
}

void reply_names(call& asked, const name_list& found) {
  json::array shown;
  for (const std::string& each : found.names) {
    shown.emplace_back(json::object{{"name", each}});
  }
  json::object body{{"queues", std::move(shown)}, {"next", nullptr}};
  if (found.more && !found.names.empty()) {
    body["next"] = found.names.back();
  }
  asked.reply_json(std::move(body));
}

void list_queues(call& asked) {
  asked.level();
  if (const auto color = asked.value("color")) {
    asked.require(check_name("color", *color));
    asked.set_color(*color);
  }
  const std::uint32_t limit = asked.option("limit", parse_limit).value_or(default_listed);
  const list_request request{asked.value("after").value_or(""),
                             std::min<std::uint32_t>(limit, limits::page_records)};
  if (session* log = asked.begin()) {
    list(*log, request, asked.then<name_list>(reply_names));
  }
}

constexpr auto all_queue_routes = std::to_array<http_route>({
    {"GET", "/v1/queues", list_queues, "color after limit consistency"},
    {"DELETE", "/v1/queues/{queue}", purge_queue},
    {"POST", "/v1/queues/{queue}/messages", push_message, "key delay"},
    {"GET", "/v1/queues/{queue}/messages", peek_messages, "max consistency"},
    {"POST", "/v1/queues/{queue}/batches", push_batch, "", batch_body_bytes},
    {"POST", "/v1/queues/{queue}/claims", claim_messages, "max lease wait consistency"},
    {"POST", "/v1/queues/{queue}/acks", ack_messages},
    {"POST", "/v1/queues/{queue}/extensions", extend_leases},
    {"POST", "/v1/queues/{queue}/rejections", reject_messages},
    {"POST", "/v1/queues/{queue}/redrive", redrive_messages, "to max"},
    {"GET", "/v1/queues/{queue}", get_status, "consistency"},
    {"GET", "/v1/queues/{queue}/settings", get_settings, "consistency"},
    {"PUT", "/v1/queues/{queue}/settings", put_settings},
});

}  // namespace
}  // namespace queues

std::span<const http_route> queue_routes() {
  return queues::all_queue_routes;
}

}  // namespace quipu
