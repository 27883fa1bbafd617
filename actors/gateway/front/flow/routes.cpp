#include <charconv>
#include <span>

#include "actors/gateway/front/flow/endpoint_caller.hpp"
#include "actors/gateway/front/flow/protocol_json.hpp"
#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/json_body.hpp"
#include "messages/flow/views.hpp"
#include "messages/json/exact_json.hpp"

namespace quipu {
namespace flow {
namespace {

result<std::uint32_t> parse_count(std::string_view text) {
  std::uint32_t count = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), count);
  if (problem != std::errc{} || end != text.end()) {
    return fail(error_code::invalid, in_quotes(text) + " is not a whole number below 2^32");
  }
  return count;
}

std::string value_in_body(call& asked, std::string_view if_empty) {
  const std::string& body = asked.request().body;
  return std::string{body.empty() ? if_empty : asked.take(check_json(body), "the body")};
}

void ask_of_run(call& asked, run_request request) {
  request.flow = asked.book(asked.path(0), "flow");
  request.id = asked.path(1);
  request.version = asked.value("version").value_or("");
  request.wait = asked.option("wait", parse_duration).value_or(duration::zero());
  request.consistency = asked.level();
  if (request.action != run_action::describe) {
    request.token = random_token();
    request.idempotency_key = asked.request().idempotency_key.value_or("");
    request.position = asked.sent_ticket();
  }
  if (session* log = asked.begin()) {
    ask(*log, request, asked.then<run_view>([](call& done, const run_view& found) {
      done.reply({.status = found.is_new ? 201U : 200U,
                  .body = run_json(done.path(0), done.path(1), found)});
    }));
  }
}

void start_run(call& asked) {
  ask_of_run(asked, {.action = run_action::start, .value = value_in_body(asked, "null")});
}

void get_run(call& asked) {
  ask_of_run(asked, {.from = asked.option("from", parse_count).value_or(0)});
}

void signal_run(call& asked) {
  ask_of_run(
      asked,
      {.action = run_action::signal, .name = asked.path(2), .value = value_in_body(asked, "true")});
}

void cancel_run(call& asked) {
  ask_of_run(asked, {.action = run_action::cancel, .force = asked.flag("force")});
}

void resume_run(call& asked) {
  ask_of_run(asked, {.action = run_action::resume});
}

void list_runs(call& asked) {
  const run_query request{asked.book(asked.path(0), "flow"), asked.option("status", parse_status),
                          asked.option("limit", parse_count).value_or(run_query{}.limit),
                          asked.value("after").value_or(""), asked.level()};
  if (session* log = asked.begin()) {
    ask(*log, request, asked.then<run_list>([](call& done, const run_list& found) {
      done.reply({.body = list_json(found)});
    }));
  }
}

void ask_of_flow(call& asked, settings_request request) {
  request.flow = asked.book(asked.path(0), "flow");
  request.callee.version = asked.value("version").value_or("");
  request.idempotency_key = asked.request().idempotency_key.value_or("");
  request.consistency = asked.level();
  if (session* log = asked.begin()) {
    ask(*log, request, asked.then<flow_settings>([](call& done, const flow_settings& found) {
      done.reply({.body = settings_json(found)});
    }));
  }
}

void get_flow(call& asked) {
  ask_of_flow(asked, {});
}

void set_flow_retention(call& asked) {
  const boost::json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"retention"}};
  ask_of_flow(asked, {.action = settings_action::retain,
                      .retention = asked.take(parse_duration(fields.required_text("retention")),
                                              "retention")});
}

void set_endpoint(call& asked) {
  const boost::json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"url", "secret", "timeout", "concurrency"}};
  endpoint callee{.url = std::string{fields.required_text("url")},
                  .secret = std::string{fields.required_text("secret")}};
  callee.timeout = fields.option("timeout", parse_duration).value_or(callee.timeout);
  if (const auto* given = fields.find("concurrency")) {
    boost::json::error_code not_a_count;
    callee.concurrency = given->to_number<std::uint32_t>(not_a_count);
    if (not_a_count) {
      fields.fault("concurrency", "must be a whole number");
    }
  }
  asked.take(endpoint_caller::allowed().admit(callee.url));
  ask_of_flow(asked, {.action = settings_action::add_endpoint, .callee = std::move(callee)});
}

void delete_endpoint(call& asked) {
  ask_of_flow(asked, {.action = settings_action::remove_endpoint});
}

/// Spares the tasks of a worker that has gone the wait for their leases.
void give_back(color_sessions& sessions, const std::string& color,
               const std::vector<delivery>& unread) {
  exchange releases{.worker = "gone"};
  for (const delivery& each : unread) {
    if (each.task) {
      releases.reports.push_back({each.to, 0, {{.type = command_type::release}}});
    }
  }
  if (const auto log = sessions.use(color); log && !releases.reports.empty()) {
    ask(**log, releases, [](const result<exchange_reply>& /*released*/) {});
  }
}

void exchange_work(call& asked) {
  std::string color = asked.value("color").value_or(std::string{main_color});
  asked.require(check_name("color", color));
  asked.set_color(color);
  const exchange request = asked.take(parse_exchange(asked.request().body));
  asked.request().body = {};
  if (session* log = asked.begin()) {
    const bool may_wait = request.reports.empty() && request.wait > duration::zero();
    ask(*log, request,
        asked.then<exchange_reply>(
            [color = std::move(color), may_wait](call& done, exchange_reply reply) {
              if (may_wait && done.responder().hung_up()) {
                give_back(done.sessions(), color, std::exchange(reply.deliveries, {}));
              }
              done.reply({.body = reply_json(reply)});
            }));
  }
}

constexpr auto all_flow_routes = std::to_array<http_route>({
    {"POST", "/v1/flow-exchange", exchange_work, "color", exchange_body_bytes},
    {"PUT", "/v1/flows/{flow}/runs/{id}", start_run, "wait version"},
    {"GET", "/v1/flows/{flow}/runs/{id}", get_run, "wait from consistency"},
    {"POST", "/v1/flows/{flow}/runs/{id}/signals/{name}", signal_run, "wait"},
    {"POST", "/v1/flows/{flow}/runs/{id}/cancel", cancel_run, "force wait"},
    {"POST", "/v1/flows/{flow}/runs/{id}/resume", resume_run, "version wait"},
    {"GET", "/v1/flows/{flow}/runs", list_runs, "status limit after consistency"},
    {"GET", "/v1/flows/{flow}", get_flow, "consistency"},
    {"PUT", "/v1/flows/{flow}/retention", set_flow_retention},
    {"PUT", "/v1/flows/{flow}/endpoint", set_endpoint, "version"},
    {"DELETE", "/v1/flows/{flow}/endpoint", delete_endpoint, "version"},
});

}  // namespace
}  // namespace flow

std::span<const http_route> flow_routes() {
  return flow::all_flow_routes;
}

}  // namespace quipu
