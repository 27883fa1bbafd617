#include "clients/cli/cluster_commands.hpp"

#include <fstream>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/record_input.hpp"
#include "clients/cli/status_text.hpp"
#include "clients/cli/waiting.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

void show(const invocation& run, const json::object& answer, std::string_view text) {
  run.json ? print_json(answer) : announce(text);
}

/// Says what is being waited for, each time that it changes.
class progress {
public:
  void say(const std::string& what) {
    if (std::exchange(last_, what) != what) {
      note("  " + what);
    }
  }

private:
  std::string last_;
};

result<std::string> read_config(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  auto text = record_input{file}.rest();
  if (!file.is_open() || !text || !is_utf8(*text)) {
    return fail(error_code::invalid,
                "cannot read " + in_quotes(path) + ": give a UTF-8 TOML file of up to 1 MiB");
  }
  return text;
}

std::string format_plan(const json::array& plan) {
  std::string text = plan.empty() ? "Nothing to change." : "Plan:";
  for (const auto& step : plan) {
    text += "\n  - " + cell_of(step);
  }
  return text;
}

result<> await_layout(const invocation& run, std::uint64_t layout, duration patience) {
  progress shown;
  const auto settled = [&](const json::object& status) {
    if (const auto& pending = status.at("pending").as_array(); !pending.empty()) {
      shown.say(cell_of(pending.front()));
    }
    return status.at("layout").to_number<std::uint64_t>() >= layout && status.at("settled") == true;
  };
  return wait_until("the change, which goes on regardless,", patience,
                    [&] { return ask(run.cluster, "status").map(settled); });
}

}  // namespace

json::object swap_options::argument() const {
  json::object argument{{"color", color}};
  if (to) {
    argument["to"] = *to;
  }
  if (tree_node) {
    argument["tree_node"] = *tree_node;
  }
  return argument;
}

result<> show_status(const invocation& run) {
  return ask(run.cluster, "status").map([&](const json::object& status) {
    run.json ? print_json(status) : print_line(format_status(status));
  });
}

result<> show_actors(const invocation& run, const std::optional<std::string>& path) {
  json::object argument;
  if (path) {
    argument["path"] = *path;
  }
  return ask(run.cluster, "actors", argument).map([&](const json::object& answer) {
    show(run, answer, path ? format_actor(answer) : format_actors(answer.at("actors").as_array()));
  });
}

result<> apply_file(const invocation& run, const apply_options& options) {
  const auto answer = read_config(options.file).and_then([&](const std::string& toml) {
    return ask(run.cluster, "apply",
               {{"toml", toml}, {"file", options.file}, {"dry_run", options.dry_run}});
  });
  if (!answer) {
    return fail(answer.error());
  }
  show(run, *answer, format_plan(answer->at("plan").as_array()));
  if (options.dry_run) {
    return {};
  }
  return await_layout(run, answer->at("layout").to_number<std::uint64_t>(), options.wait).map([] {
    note("The cluster is settled.");
  });
}

result<> drain_node(const invocation& run, const drain_options& options) {
  progress shown;
  const auto finished = [&](const json::object& answer) {
    if (options.cancel) {
      show(run, answer, options.node + " is no longer draining.");
    } else if (answer.at("safe_to_stop") == true) {
      show(run, answer, options.node + " is safe to stop.");
    } else {
      shown.say("waiting for " + cell_of(answer.at("waiting_for")));
      return false;
    }
    return true;
  };
  return wait_until(options.node + " to be safe to stop", options.wait, [&] {
    return ask(run.cluster, "drain", {{"node", options.node}, {"cancel", options.cancel}})
        .map(finished);
  });
}

result<> swap_sequencer(const invocation& run, const swap_options& options) {
  return ask(run.cluster, "swap", options.argument()).map([&](const json::object& swapped) {
    show(run, swapped,
         fmt::format("{} is in term {}, with its sequencer on {}. The swap took {}.", options.color,
                     cell_of(swapped.at("term")), cell_of(swapped.at("sequencer")),
                     format_phases(swapped)));
  });
}

result<> declare_disk_lost(const invocation& run, const std::string& node) {
  return ask(run.cluster, "lose_disk", {{"node", node}}).map([&](const json::object& answer) {
    show(run, answer, "The disk of " + node + " is declared lost. Start it with an empty folder.");
  });
}

}  // namespace quipu
