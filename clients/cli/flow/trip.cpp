#include "clients/cli/flow/trip.hpp"

#include <csignal>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/local_cluster.hpp"
#include "clients/cli/waiting.hpp"
#include "clients/cpp/flow/runs.hpp"
#include "clients/cpp/flow/worker.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

using namespace std::chrono_literals;

constexpr const char* bookings = "bookings";
constexpr duration tour_patience = 60s;
constexpr auto crash_points = std::to_array<std::string_view>(
    {"before-hotel", "after-hotel", "before-flight", "after-flight", "before-answer",
     "after-answer", "before-flight-refund", "after-flight-refund", "before-hotel-refund",
     "after-hotel-refund"});

/// Stands in for outside services that honour idempotency keys. It keeps their books in the log.
class travel_agency {
public:
  travel_agency(client& cluster, std::string crash_at)
      : cluster_{cluster}, crash_at_{std::move(crash_at)} {}

  std::string order(const std::string& trip, const std::string& what, const step_info& step) const {
    pass("before-" + what);
    const auto booked = cluster_.append(
        {.action = std::vector<new_record>{{bookings, {trip}, what}}, .idempotency_key = step.key});
    if (!booked) {
      throw std::runtime_error{booked.error().message};
    }
    announce(
        fmt::format("{}: asked for the {} with the key {}", terminal_safe(trip), what, step.key));
    pass("after-" + what);
    return fmt::format(R"("{}")", raw(booked->seq));
  }

  void pass(std::string_view point) const {
    if (point == crash_at_) {
      std::ignore = std::raise(SIGKILL);
    }
  }

private:
  client& cluster_;
  std::string crash_at_;
};

std::string take_trip(const travel_agency& agency, const run_context& ctx) {
  const auto order = [&agency, trip = ctx.run_id()](const char* what) {
    return [&agency, trip, what](step_info& step) { return agency.order(trip, what, step); };
  };
  ctx.undo("hotel", order("hotel-refund"));
  const std::string hotel = ctx.step("hotel", order("hotel"));
  ctx.undo("flight", order("flight-refund"));
  const std::string flight = ctx.step("flight", order("flight"));
  agency.pass("before-answer");
  const bool is_approved = ctx.signal("approved", std::chrono::days{3}) == "true";
  agency.pass("after-answer");
  if (!is_approved) {
    throw terminal{"declined"};
  }
  return fmt::format(R"({{"hotel":{},"flight":{}}})", hotel, flight);
}

result<std::unique_ptr<child_process>> start_trip_worker(const std::string& urls,
                                                         const std::vector<std::string>& more) {
  std::vector<std::string> words{this_program(), "flow",    "example", "--url",
                                 urls,           "--lease", "500ms"};
  words.insert(words.end(), more.begin(), more.end());
  return child_process::start(std::move(words), [](std::string_view line) {
    announce(fmt::format("   worker | {}", line));
  });
}

result<> await_crash(const std::string& urls) {
  return start_trip_worker(urls, {"--crash-at", "after-hotel"}).and_then([](const auto& doomed) {
    return wait_until("the worker to die", tour_patience,
                      [&] { return doomed->ending().has_value(); });
  });
}

result<> check_bookings(client& cluster, const std::string& trip, const run_view& ended) {
  return cluster.read({bookings, trip}).and_then([&](const page& found) -> result<> {
    if (ended.status != run_status::done ||
        !std::ranges::equal(found.records, std::array{"hotel", "flight"}, {}, &record::data)) {
      return fail(error_code::damaged, "the trip did not end with one hotel and one flight");
    }
    announce(fmt::format(
        "   The trip is done: {}. The hotel was asked twice with one key, and booked once.",
        ended.result));
    return {};
  });
}

}  // namespace

result<std::string> parse_crash_point(std::string_view text) {
  if (std::ranges::find(crash_points, text) == crash_points.end()) {
    return fail(error_code::invalid,
                fmt::format("{} is not one of {}", in_quotes(text), fmt::join(crash_points, ", ")));
  }
  return std::string{text};
}

result<> work_on_trips(client& cluster, const trip_options& options) {
  catch_interruptions();
  const travel_agency agency{cluster, options.crash_at};
  const workflow trip = [&](const run_context& ctx, const std::string& /*input*/) {
    return take_trip(agency, ctx);
  };
  const worker working{
      cluster, {{"trip", trip}}, {.lease = options.lease, .on_failure = [](const error& why) {
                                    note("quipu: " + why.message);
                                  }}};
  while (!interrupted()) {
    std::this_thread::sleep_for(100ms);
  }
  return {};
}

result<> show_trip(client& cluster, const std::string& urls) {
  const runs trips{cluster, "trip"};
  const std::string id = "lisbon";
  return trips.start(id, "{}")
      .and_then([&](const run_view&) { return trips.signal(id, "approved"); })
      .and_then([&](const run_view&) { return await_crash(urls); })
      .and_then([&] {
        announce("   The worker got kill -9 before the booking was logged. Another one starts.");
        return start_trip_worker(urls, {});
      })
      .and_then([&](const auto& /*replacement*/) { return trips.describe(id, tour_patience); })
      .and_then([&](const run_view& ended) { return check_bookings(cluster, id, ended); });
}

}  // namespace quipu::flow
