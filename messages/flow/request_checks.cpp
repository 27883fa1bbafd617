#include <fmt/format.h>

#include "messages/flow/requests.hpp"
#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t least_secret_bytes = 16;
constexpr std::size_t url_bytes = 2048;
constexpr std::size_t most_concurrency = 4096;
constexpr std::size_t most_offers = 1024;
/// A reply repeats each report's key, and must fit in a message.
constexpr std::size_t run_key_bytes = 64;

result<> check_version(std::string_view version) {
  return version.empty() ? result<>{} : check_name("version", version);
}

result<> check_count(std::string_view what, std::size_t count, std::size_t least,
                     std::size_t most) {
  if (count < least || count > most) {
    return fail(error_code::invalid,
                fmt::format("{} is {}: it must be {} to {}", what, count, least, most));
  }
  return {};
}

result<> check_span(std::string_view what, duration span, duration least, duration most) {
  if (span < least || span > most) {
    return fail(error_code::invalid, fmt::format("{} must be {} to {}", what,
                                                 format_duration(least), format_duration(most)));
  }
  return {};
}

result<> check_endpoint(const endpoint& callee) {
  return check_count("the URL's length", callee.url.size(), 1, url_bytes)
      .and_then([&] {
        return check_count("the secret's length", callee.secret.size(), least_secret_bytes,
                           limits::tag_bytes);
      })
      .and_then([&] { return check_span("the timeout", callee.timeout, 1ms, 15min); })
      .and_then(
          [&] { return check_count("concurrency", callee.concurrency, 1, most_concurrency); });
}

result<> check_run(std::string_view flow, std::string_view id) {
  return check_name("flow", flow).and_then([&] { return check_label("run id", id); });
}

result<> check_contents(const run_request& request) {
  if (!request.token.empty()) {
    if (auto checked = check_label("token", request.token); !checked) {
      return checked;
    }
  }
  switch (request.action) {
  case run_action::start:
    return check_value("the input", request.value);
  case run_action::signal:
    return check_label("signal name", request.name).and_then([&] {
      return check_value("the signal's value", request.value);
    });
  default:
    return {};
  }
}

}  // namespace

result<> check_value(std::string_view what, std::string_view value) {
  if (value.size() > value_bytes) {
    return fail(error_code::too_large,
                fmt::format("{} has {} bytes, over the limit of {}: keep it elsewhere, and pass "
                            "its name",
                            what, value.size(), value_bytes));
  }
  if (value.starts_with("\xEF\xBB\xBF")) {
    return fail(error_code::invalid, fmt::format("{} starts with a byte order mark", what));
  }
  const auto checked = check_json(value);
  return checked ? result<>{}
                 : fail(checked.error().code, fmt::format("{}: {}", what, checked.error().message));
}

result<> check(const run_request& request) {
  return check_run(request.flow, request.id)
      .and_then([&] { return check_version(request.version); })
      .and_then([&] { return check_contents(request); });
}

result<> check(const run_query& request) {
  return check_name("flow", request.flow).and_then([&] {
    return check_count("the limit", request.limit, 1, most_listed);
  });
}

result<> check(const settings_request& request) {
  return check_name("flow", request.flow)
      .and_then([&] { return check_version(request.callee.version); })
      .and_then([&] {
        if (request.action == settings_action::retain) {
          return check_span("the retention", request.retention, 1s, std::chrono::days{36'500});
        }
        return request.action == settings_action::add_endpoint ? check_endpoint(request.callee)
                                                               : result<>{};
      });
}

result<> check(const exchange& request) {
  auto checked =
      check_name("worker", request.worker)
          .and_then([&] { return check_count("take", request.take, 0, most_tasks); })
          .and_then([&] { return check_span("the lease", request.lease, 100ms, 1h); })
          .and_then([&] {
            return check_count("the count of flows", request.flows.size(), 0, most_offers);
          })
          .and_then([&] {
            return check_count("the count of reports", request.reports.size(), 0, most_reports);
          });
  for (auto each = request.flows.begin(); checked && each != request.flows.end(); ++each) {
    checked = check_name("flow", each->name).and_then([&] { return check_version(each->version); });
  }
  for (auto each = request.reports.begin(); checked && each != request.reports.end(); ++each) {
    checked = check_run(each->of.flow, each->of.run).and_then([&] {
      return check_count("the length of a run's key", each->of.key.size(), 0, run_key_bytes);
    });
  }
  return checked;
}

}  // namespace quipu::flow
