#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/flow/bench.hpp"
#include "clients/cli/flow/trip.hpp"
#include "clients/cli/option_values.hpp"
#include "clients/cli/record_input.hpp"
#include "clients/cpp/flow/runs.hpp"
#include "messages/flow/views.hpp"
#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"
#include "messages/steady_clock.hpp"

namespace quipu {
namespace flow {
namespace {

constexpr const char* secret_variable = "QUIPU_ENDPOINT_SECRET";

std::string fault_text(const fault& why) {
  return why.empty() ? "-" : terminal_safe(why.code + ": " + why.message);
}

void print_run(const run_view& shown) {
  table_rows facts{{"status", std::string{name_of(shown.status)}},
                   {"attempts", std::to_string(shown.attempts)},
                   {"created", format_time(shown.created)}};
  for (const auto& [name, text] : {std::pair{"version", shown.version},
                                   {"result", terminal_safe(shown.result)},
                                   {"error", shown.error.empty() ? "" : fault_text(shown.error)}}) {
    if (!text.empty()) {
      facts.push_back({name, text});
    }
  }
  print_line(format_table(facts));
  table_rows steps{{"POSITION", "KIND", "NAME", "STATUS", "TRIES", "LAST ERROR"}};
  for (const step_view& each : shown.steps) {
    steps.push_back({std::to_string(each.position), std::string{name_of(each.kind)},
                     terminal_safe(each.name), std::string{name_of(each.status)},
                     std::to_string(each.tries), fault_text(each.error)});
  }
  if (!shown.steps.empty()) {
    print_line("\n" + format_table(steps));
  }
}

/// What the arguments are read into, and what the commands do with them.
struct flow_commands {
  std::string flow;
  run_request request;
  run_query listing{.limit = most_listed};
  std::uint64_t most_runs = no_limit;
  settings_request settings;
  trip_options trip;
  std::optional<duration> patience;

  result<> read_value(std::string_view if_empty) {
    auto given =
        request.value == "-" ? record_input{std::cin}.rest() : result<std::string>{request.value};
    return given.and_then([&](const std::string& text) {
      return check_json(text.empty() ? if_empty : text).map([&](std::string_view json) {
        request.value = json;
      });
    });
  }

  /// With all of its steps.
  result<run_view> ask_of_run(const runs& of_flow) const {
    auto found = of_flow.ask(request);
    while (found && found->next != 0) {
      auto more = of_flow.ask({.id = request.id, .from = found->next});
      if (more) {
        more->steps.insert(more->steps.begin(), found->steps.begin(), found->steps.end());
      }
      found = std::move(more);
    }
    return found;
  }

  result<> act(const invocation& run, run_action action) {
    request.action = action;
    return read_value(action == run_action::signal ? "true" : "null")
        .and_then([&] {
          return ask_of_run({run.cluster, flow});
        })
        .map([&](const run_view& found) {
          run.json ? print_line(on_one_line(run_json(flow, request.id, found))) : print_run(found);
        });
  }

  result<> await(const invocation& run) {
    const instant end = patience ? steady_now() + *patience : instant::max();
    result<run_view> found;
    do {
      request.wait = std::clamp<duration>(end - steady_now(), duration::zero(), limits::read_wait);
      found = ask_of_run({run.cluster, flow});
    } while (found && found->status < run_status::halted && steady_now() < end);
    return found.and_then([&](const run_view& seen) -> result<> {
      if (run.json || seen.status == run_status::done) {
        print_line(on_one_line(run.json ? run_json(flow, request.id, seen) : seen.result));
      }
      if (seen.status == run_status::done) {
        return {};
      }
      return fail(error_code::refused,
                  fmt::format("the run is {}{}", name_of(seen.status),
                              seen.error.empty() ? "" : " (" + fault_text(seen.error) + ")"));
    });
  }

  result<> list(const invocation& run) {
    do {
      listing.limit = std::min<std::uint64_t>(most_runs, most_listed);
      const auto found = runs{run.cluster, flow}.list(listing);
      if (!found) {
        return fail(found.error());
      }
      for (const listed_run& each : found->runs) {
        print_line(run.json ? listed_json(each)
                            : fmt::format("{}\t{}", name_of(each.status), terminal_safe(each.id)));
      }
      most_runs -= found->runs.size();
      listing.after = found->next;
    } while (!listing.after.empty() && most_runs > 0);
    return {};
  }

  result<> configure(const invocation& run, settings_action action) {
    settings.action = action;
    if (action == settings_action::add_endpoint) {
      const char* secret = std::getenv(secret_variable);
      if (secret == nullptr) {
        return fail(error_code::invalid,
                    fmt::format("put the secret that signs requests in ${}", secret_variable));
      }
      settings.callee.secret = secret;
    }
    return runs{run.cluster, flow}.configure(settings).map([&](const flow_settings& found) {
      table_rows rows{{"retention", format_duration(found.retention)}};
      for (const endpoint& each : found.endpoints) {
        rows.push_back({"endpoint", fmt::format("{} (version {}, timeout {}, concurrency {})",
                                                terminal_safe(each.url),
                                                each.version.empty() ? "none" : each.version,
                                                format_duration(each.timeout), each.concurrency)});
      }
      print_line(run.json ? settings_json(found) : format_table(rows));
    });
  }
};

class flow_syntax {
public:
  explicit flow_syntax(const command_tree& commands)
      : commands_{commands},
        group_{commands.root.subcommand("flow", "Start, follow and steer workflows")} {}

  void declare_runs() const {
    run_request& request = state_->request;
    const auto start = on_run("start", "Start a run, unless it exists", run_action::start);
    start.text("INPUT", request.value, "JSON, or - for standard input (default: null)");
    start.text("--version VERSION", request.version, "Only workers of this version may take it");
    on_run("describe", "Show a run and each step's last error", run_action::describe);
    const auto signal = on_run("signal", "Send a run a signal", run_action::signal);
    signal.text("NAME", request.name, "The signal's name").required();
    signal.text("VALUE", request.value, "JSON, or - for standard input (default: true)");
    signal.text("--key KEY", request.idempotency_key,
                "An idempotency key: a repeat sends nothing more");
    on_run("cancel", "Cancel a run, which runs its compensations", run_action::cancel)
        .flag("--force", request.force, "End it at once, without them");
    on_run("resume", "Try a halted or crashed run again now", run_action::resume)
        .text("--version VERSION", request.version, "Move it to this version");
  }

  void declare_queries() const {
    const auto await =
        on_flow("await", "Wait for a run, and print its result", &flow_commands::await);
    await.text("ID", state_->request.id, "The run's id").required();
    await.value("--wait DURATION", state_->patience, parse_duration, "Give up after this long");
    const auto list = on_flow("list", "List a flow's runs", &flow_commands::list);
    list.value("--status STATUS", state_->listing.status, parse_status,
               "Only those with this status");
    list.value("--limit N", state_->most_runs, number_between{1, no_limit}, "At most this many");
  }

  void declare_settings() const {
    endpoint& callee = state_->settings.callee;
    on_settings("settings", "Show a flow's retention and endpoints", settings_action::show);
    on_settings("retain", "Set how long finished runs are kept", settings_action::retain)
        .value("DURATION", state_->settings.retention, parse_duration, "Such as 7d")
        .required();
    const auto add = on_settings(
        "register", fmt::format("Have Quipu call an endpoint, signing with ${}", secret_variable),
        settings_action::add_endpoint);
    add.text("URL", callee.url, "It must be allowed in cluster.toml").required();
    add.value("--call-timeout DURATION", callee.timeout, parse_duration,
              "Of one call (default: 30s)");
    add.value("--concurrency N", callee.concurrency, number_between{1, 4096}, "Default: 64");
    for (const auto& each :
         {add, on_settings("unregister", "Forget an endpoint", settings_action::remove_endpoint)}) {
      each.text("--version VERSION", callee.version, "The version that it serves");
    }
  }

  void declare_example() const {
    const auto example =
        commands_.client_command(group_, "example", "Run a worker for the example flow 'trip'",
                                 [state = state_](const invocation& run) {
                                   return work_on_trips(run.cluster, state->trip);
                                 });
    example.value("--crash-at POINT", state_->trip.crash_at, parse_crash_point,
                  "Kill the process there, such as after-hotel");
    example.value("--lease DURATION", state_->trip.lease, parse_timeout, "Default: 10s");
  }

private:
  template <class Action>
  command_syntax on_flow(const std::string& name, const std::string& help, Action action) const {
    const auto command = commands_.client_command(group_, name, help,
                                                  [state = state_, action](const invocation& run) {
                                                    return std::invoke(action, *state, run);
                                                  });
    command.text("FLOW", state_->flow, "The flow's name, or name@color").required();
    return command;
  }

  command_syntax on_run(const std::string& name, const std::string& help, run_action action) const {
    const auto command = on_flow(name, help, [action](flow_commands& state, const invocation& run) {
      return state.act(run, action);
    });
    command.text("ID", state_->request.id, "The run's id").required();
    command.value("--wait DURATION", state_->request.wait, parse_duration,
                  "Then wait up to this long for it to finish");
    return command;
  }

  command_syntax on_settings(const std::string& name, const std::string& help,
                             settings_action action) const {
    return on_flow(name, help, [action](flow_commands& state, const invocation& run) {
      return state.configure(run, action);
    });
  }

  const command_tree& commands_;
  command_syntax group_;
  std::shared_ptr<flow_commands> state_ = std::make_shared<flow_commands>();
};

}  // namespace
}  // namespace flow

void declare_flow(const command_tree& commands) {
  const flow::flow_syntax syntax{commands};
  syntax.declare_runs();
  syntax.declare_queries();
  syntax.declare_settings();
  syntax.declare_example();
  flow::declare_bench(commands);
}

}  // namespace quipu
