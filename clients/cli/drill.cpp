#include "clients/cli/drill.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "clients/cli/checked_workload.hpp"
#include "clients/cli/console.hpp"
#include "clients/cli/status_text.hpp"
#include "clients/cli/waiting.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;

/// The reconfiguration that began the term, or null if the status does not list it.
json::value reconfiguration_in(const json::object& status, const json::object& color) {
  for (const auto& each : status.at("reconfigurations").as_array()) {
    if (each.at("color") == color.at("name") && each.at("term") == color.at("term")) {
      return each;
    }
  }
  return nullptr;
}

// Only the node that led a reconfiguration knows how long its phases took.
result<json::value> find_reconfiguration(client& cluster, const json::object& color) {
  return ask(cluster, "status").map([&](const json::object& status) {
    json::value found = reconfiguration_in(status, color);
    for (const auto& node : status.at("nodes").as_array()) {
      if (found.is_null() || !found.at("agree_us").is_null() || node.at("up") != true) {
        continue;
      }
      auto other = client::connect("http://" + cell_of(node.at("http")), {1s, 0s});
      const auto seen = other.and_then([](client& asked) { return ask(asked, "status"); });
      if (auto there = seen ? reconfiguration_in(*seen, color) : nullptr; !there.is_null()) {
        found = std::move(there);
      }
    }
    return found;
  });
}

class drill {
public:
  drill(const invocation& run, const drill_options& options, const std::string& book)
      : run_{run}, options_{options}, workload_{run.cluster, book} {}

  result<> perform() {
    result<> going = workload_.await_progress();
    while (going && rounds_.size() < options_.rounds) {
      going = perform_round();
    }
    if (!going) {
      return going;
    }
    const result<> verified = workload_.verify(run_.cluster);
    std::ranges::sort(pauses_);
    run_.json ? print_json(summary(verified.has_value())) : print_summary(verified.has_value());
    return verified.and_then([&] { return check_budget(); });
  }

private:
  // A crashed engine rejoins in a later term. That is part of the round, so that its pause counts
  // and the next round strikes a whole cluster.
  result<> perform_round() {
    const bool was_settled = is_settled().value_or(false);
    const auto settled_again = [&] { return was_settled ? is_settled() : true; };
    workload_.take_pause();
    const auto change = options_.crash ? crash() : swap();
    return change
        .and_then([&](const json::value&) {
          return wait_until("the cluster to settle", run_.timeout, settled_again);
        })
        .and_then([&] { return workload_.await_progress(); })
        .map([&] {
          pauses_.push_back(workload_.take_pause());
          rounds_.push_back(
              json::object{{"pause_us", pauses_.back().count()}, {"reconfiguration", *change}});
          if (!run_.json) {
            print_round(*change);
          }
        });
  }

  result<bool> is_settled() {
    return ask(run_.cluster, "status").map([](const json::object& status) {
      return status.at("settled") == true;
    });
  }

  result<json::value> swap() {
    return ask(run_.cluster, "swap", options_.swap.argument()).map([](const json::object& swapped) {
      return json::value(swapped);
    });
  }

  /// Returns the reconfiguration that followed, or null if a restart was enough.
  result<json::value> crash() {
    const json::object path{{"path", *options_.crash}};
    const auto actor = ask(run_.cluster, "actors", path);
    auto before = status_of_color(run_.cluster, options_.swap.color);
    auto color = before;
    const auto recovered = [&]() -> result<bool> {
      const auto now = ask(run_.cluster, "actors", path);
      const bool restarted = now && now->at("reachable") == true &&
                             now->at("restarts") != actor->at("restarts") &&
                             actor->at("term").is_null();
      color = status_of_color(run_.cluster, options_.swap.color);
      return color.map([&](const json::object& seen) {
        return seen.at("waiting_for").is_null() &&
               (restarted || seen.at("term") != before->at("term"));
      });
    };
    return actor.and_then([&](const auto&) { return before; })
        .and_then([&](const auto&) { return ask(run_.cluster, "crash", path); })
        .and_then([&](const auto&) {
          return wait_until(*options_.crash + " to recover", run_.timeout, recovered);
        })
        .and_then([&] {
          return color->at("term") == before->at("term")
                     ? json::value{}
                     : find_reconfiguration(run_.cluster, *color);
        });
  }

  void print_round(const json::value& change) const {
    const std::string what =
        change.is_null() ? "restarted within the term"
                         : fmt::format("term {} began on {} after {}", cell_of(change.at("term")),
                                       cell_of(change.at("sequencer")), format_phases(change));
    announce(fmt::format("Round {}: {}; appends paused for {}", rounds_.size(), what,
                         milliseconds_of(pauses_.back())));
  }

  duration median_pause() const { return pauses_[pauses_.size() / 2]; }

  void print_summary(bool verified) const {
    print_line(fmt::format("Pause: median {}, longest {}", milliseconds_of(median_pause()),
                           milliseconds_of(pauses_.back())));
    if (verified) {
      print_line(fmt::format(
          "Verified: all {} acknowledged records are in the log once, in order, at their seqnums, "
          "and none of {} latest reads missed one",
          workload_.account().appends(), workload_.account().reads()));
    }
  }

  json::object summary(bool verified) const {
    return {{"verified", verified},
            {"records", workload_.account().appends()},
            {"reads", workload_.account().reads()},
            {"median_pause_us", median_pause().count()},
            {"max_pause_us", pauses_.back().count()},
            {"within_budget", check_budget().has_value()},
            {"rounds", rounds_}};
  }

  result<> check_budget() const {
    if (options_.budget && pauses_.back() > *options_.budget) {
      return fail(error_code::deadline_passed,
                  fmt::format("the longest pause, {}, is over the budget of {}",
                              milliseconds_of(pauses_.back()), format_duration(*options_.budget)));
    }
    return {};
  }

  const invocation& run_;
  const drill_options& options_;
  checked_workload workload_;
  std::vector<duration> pauses_;
  json::array rounds_;
};

/// The color that the drill disturbs, and so the one that its workload must run in.
result<std::string> color_under_test(client& cluster, const drill_options& options) {
  if (!options.crash) {
    return status_of_color(cluster, options.swap.color).map([&](const json::object&) {
      return options.swap.color;
    });
  }
  return ask(cluster, "actors", {{"path", *options.crash}}).map([](const json::object& actor) {
    return actor.at("color").is_null() ? std::string{main_color} : cell_of(actor.at("color"));
  });
}

}  // namespace

result<> run_drill(const invocation& run, drill_options options) {
  return color_under_test(run.cluster, options).and_then([&](const std::string& color) {
    catch_interruptions();
    options.swap.color = color;
    const std::string book = unique_name("drill") + "@" + color;
    auto outcome = drill{run, options, book}.perform();
    if (const auto deleted = run.cluster.delete_book(book); !deleted) {
      note("quipu: could not delete the book " + book + ": " + deleted.error().message);
    }
    return outcome;
  });
}

}  // namespace quipu
