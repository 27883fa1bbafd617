#include "actors/gateway/front/routes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/operations.hpp"
#include "actors/gateway/front/origin.hpp"
#include "actors/gateway/front/range_reads.hpp"
#include "actors/gateway/front/reads.hpp"
#include "actors/gateway/front/writes.hpp"
#include "actors/metrics.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

void get_index(call& asked);

void get_health(call& asked) {
  if (asked.sound()) {
    asked.reply({.body = R"({"alive":true})"});
  }
}

void get_metrics(call& asked) {
  if (asked.sound()) {
    asked.reply({.content_type = "text/plain; version=0.0.4", .body = asked.counts().text()});
  }
}

constexpr auto log_routes = std::to_array<http_route>({
    {"POST", "/v1/books/{book}/records", append_record, "tag if_last if_tag deadline"},
    {"GET", "/v1/books/{book}/records", read_records, "tag from to limit reverse wait consistency"},
    {"GET", "/v1/books/{book}/records/{seq}", get_record, "consistency"},
    {"GET", "/v1/books/{book}/records/{seq}/aux", get_aux, "consistency"},
    {"PUT", "/v1/books/{book}/records/{seq}/aux", set_aux},
    {"GET", "/v1/books/{book}/tail", get_tail, "tag consistency"},
    {"POST", "/v1/books/{book}/trim", trim_book, "before tag"},
    {"GET", "/v1/books/{book}/retention", get_retention, "consistency"},
    {"PUT", "/v1/books/{book}/retention", set_retention},
    {"DELETE", "/v1/books/{book}/retention", clear_retention},
    {"DELETE", "/v1/books/{book}", delete_book},
    {"GET", "/v1/books", list_books, "color after limit consistency"},
    {"GET", "/v1/colors/{color}/records", read_color, "from to limit reverse wait consistency"},
    {"GET", "/v1/cluster", get_status},
    {"POST", "/v1/cluster/apply", apply_config, "dry_run"},
    {"GET", "/v1/actors", list_actors},
    {"GET", "/v1/actors/{path}", get_actor},
    {"POST", "/v1/actors/{path}", act_on_actor, "action"},
    {"POST", "/v1/nodes/{node}/drain", drain_node},
    {"DELETE", "/v1/nodes/{node}/drain", cancel_drain},
    {"POST", "/v1/nodes/{node}/lose-disk", lose_disk},
    {"POST", "/v1/colors/{color}/swap", swap_sequencer, "to tree_node"},
    {"GET", "/healthz", get_health},
    {"GET", "/readyz", get_readiness},
    {"GET", "/metrics", get_metrics},
    {"GET", "/", get_index},
});

const std::vector<http_route>& all_routes() {
  static const std::vector<http_route> all = [] {
    std::vector<http_route> joined;
    for (const auto group : {std::span<const http_route>{log_routes}, store_routes(),
                             queue_routes(), flow_routes(), relay_routes()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

void get_index(call& asked) {
  boost::json::array routes;
  for (const http_route& each : all_routes()) {
    routes.push_back(boost::json::object{
        {"method", each.method}, {"path", each.pattern}, {"parameters", each.parameters}});
  }
  if (asked.sound()) {
    asked.reply_json(
        boost::json::object{{"name", "quipu"}, {"version", QUIPU_VERSION}, {"routes", routes}});
  }
}

std::string_view path_of(std::string_view target) {
  return target.substr(0, target.find('?'));
}

std::optional<path_parts> match(std::string_view pattern, std::string_view path) {
  path_parts parts;
  for (std::string_view& part : parts) {
    const std::size_t open = pattern.find('{');
    if (open == std::string_view::npos || !path.starts_with(pattern.substr(0, open))) {
      break;
    }
    path.remove_prefix(open);
    part = pattern.ends_with("{path}") ? path : path.substr(0, path.find('/'));
    path.remove_prefix(part.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return pattern == path ? std::optional{parts} : std::nullopt;
}

void refuse_unrouted(call& asked, std::string_view path) {
  std::vector<std::string_view> methods;
  for (const http_route& each : all_routes()) {
    if (match(each.pattern, path)) {
      methods.push_back(each.method == "GET" ? "GET, HEAD" : each.method);
    }
  }
  if (methods.empty()) {
    asked.refuse({error_code::absent, in_quotes(path) + " is not a route: GET / lists them"});
    return;
  }
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  const std::string why = fmt::format("{} takes {}, not {}", in_quotes(path), allowed,
                                      in_quotes(asked.request().method));
  asked.reply({.status = 405,
               .headers = fmt::format("Allow: {}\r\n", allowed),
               .body = error_json({error_code::invalid, why})});
}

}  // namespace

std::size_t body_limit(const http_request& head) {
  const auto takes_more = [&](const http_route& each) {
    return each.body_bytes > limits::record_bytes && match(each.pattern, path_of(head.target));
  };
  const auto found = std::ranges::find_if(all_routes(), takes_more);
  return found != all_routes().end() ? found->body_bytes : limits::record_bytes;
}

void route(call& asked) {
  const http_request& request = asked.request();
  if (const auto allowed = check_origin(request); !allowed) {
    asked.reply({.status = 403, .body = error_json(allowed.error())});
    return;
  }
  const std::string_view target = request.target;
  const std::string_view path = path_of(target);
  for (const http_route& each : all_routes()) {
    if (const auto parts =
            each.method == request.method ? match(each.pattern, path) : std::nullopt) {
      asked.bind(*parts, target.substr(std::min(path.size() + 1, target.size())), each.parameters);
      each.handle(asked);
      return;
    }
  }
  refuse_unrouted(asked, path);
}

}  // namespace quipu
