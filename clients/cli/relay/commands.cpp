#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/library_commands.hpp"
#include "clients/cli/option_values.hpp"
#include "messages/spelling.hpp"
#include "messages/steady_clock.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

constexpr number_between color_setting{1, 64};

struct color_removal {
  std::string name;
  bool confirmed = false;
  bool forced = false;
};

struct color_change {
  result<json::object> answer;
  /// An earlier try may have done the work, and left this answer only the result to find.
  bool repeated = false;
};

// A node gives up on a command sooner than its client does. Each try has waited, so none need
// pause.
color_change change_color(const invocation& run, const std::string& command,
                          const json::object& argument) {
  const instant deadline = steady_now() + run.timeout;
  color_change change{ask(run.cluster, command, argument)};
  while (!change.answer && change.answer.error().code == error_code::outcome_unknown &&
         steady_now() < deadline) {
    change = {ask(run.cluster, command, argument), true};
  }
  return change;
}

result<> add_color(const invocation& run, const json::object& settings) {
  const color_change change = change_color(run, "add_color", settings);
  return change.answer.map([&](const json::object& added) {
    const bool is_new = added.at("created") == true || change.repeated;
    run.json ? print_json(added)
             : announce(fmt::format("The color {} {}.", cell_of(added.at("name")),
                                    is_new ? "is ready" : "exists already"));
  });
}

result<> remove_color(const invocation& run, const color_removal& asked) {
  if (!asked.confirmed) {
    return fail(error_code::invalid, fmt::format("removing the color {} destroys all its books, "
                                                 "stores, queues and flows: confirm with --yes",
                                                 in_quotes(asked.name)));
  }
  const auto [answer, repeated] =
      change_color(run, "remove_color", {{"name", asked.name}, {"force", asked.forced}});
  if (!answer && (!repeated || answer.error().code != error_code::absent)) {
    return fail(answer.error());
  }
  run.json ? print_json(json::object{{"name", asked.name}})
           : announce(fmt::format("The color {} is gone.", asked.name));
  return {};
}

std::string color_table(const json::array& colors) {
  table_rows rows{{"COLOR", "ORDER", "OWNER", "TERM", "SEQUENCER", "COPIES"}};
  for (const json::value& color : colors) {
    auto& row = rows.emplace_back();
    for (const char* field : {"name", "order", "owner", "term", "sequencer", "copies"}) {
      row.push_back(cell_of(color.at(field)));
    }
  }
  return format_table(rows);
}

result<> list_colors(const invocation& run) {
  return ask(run.cluster, "status").map([&](const json::object& status) {
    const json::array& colors = status.at("colors").as_array();
    run.json ? print_json(json::object{{"colors", colors}}) : print_line(color_table(colors));
  });
}

result<std::string> parse_setting_name(std::string_view what, const std::string& word) {
  return check_name(what, word).map([&] { return word; });
}

void declare_color_add(const command_tree& commands, command_syntax color) {
  const auto settings = std::make_shared<json::object>();
  const auto add =
      commands.client_command(color, "add", "Add a color, and wait until it takes writes",
                              [settings](auto& run) { return add_color(run, *settings); });
  const auto declare = [&](const char* spelled, const char* field, auto parse, const char* help) {
    const auto read = [settings, field, parse](const std::string& word) {
      return parse(word).map([&](const auto& value) { (*settings)[field] = value; });
    };
    return add.value(spelled, read, help);
  };
  const auto name_of = [](const char* what) { return std::bind_front(parse_setting_name, what); };
  declare("NAME", "name", name_of("color"), "The new color").required();
  declare("--order ORDER", "order", name_of("order"), "tree or metalog");
  declare("--owner TREE_NODE", "owner", name_of("tree node"),
          "Its place in the tree (default: root)");
  declare("--copies N", "copies", color_setting, "Replicas of each shard");
  declare("--min-copies N", "min_copies", color_setting, "Disks that a write must be synced on");
  declare("--shards N", "shards", color_setting, "Streams of batches stored independently");
  declare("--sequencers N", "sequencers", color_setting, "The sequencer and its backups");
  declare("--engines N", "engines", color_setting, "Engines that take requests");
}

void declare_color_remove(const command_tree& commands, command_syntax color) {
  const auto asked = std::make_shared<color_removal>();
  const auto remove =
      commands.client_command(color, "remove", "Remove a color, and destroy all that is in it",
                              [asked](auto& run) { return remove_color(run, *asked); });
  remove.value("NAME", asked->name, std::bind_front(parse_setting_name, "color"), "Which color")
      .required();
  remove.flag("--yes", asked->confirmed, "Confirm that its data is to be destroyed");
  remove.flag("--force", asked->forced,
              "Do not wait for the multi-color appends that it has yet to relay, which are lost");
}

}  // namespace

void declare_relay(const command_tree& commands) {
  const auto color = commands.root.subcommand("color", "Add, remove and list colors");
  declare_color_add(commands, color);
  declare_color_remove(commands, color);
  commands.client_command(color, "list", "List the colors", list_colors);
}

}  // namespace quipu
