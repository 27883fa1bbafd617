#include "clients/cli/status_text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "clients/cli/console.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

constexpr std::size_t shown_reconfigurations = 5;

/// A field that the node left out reads as null.
const json::value& field(const json::value& of, std::string_view key) {
  static const json::value null;
  const json::value* found = of.as_object().if_contains(key);
  return found != nullptr ? *found : null;
}

std::string cell(const json::value& of, std::string_view key) {
  return cell_of(field(of, key));
}

std::string span_cell(const json::value& of, std::string_view key) {
  return milliseconds_of(duration{of.at(key).to_number<std::int64_t>()});
}

std::string format_nodes(const json::array& nodes) {
  table_rows rows{{"NODE", "UP", "STATE", "HTTP", "ZONE", "DISK", "VOTER", "ROLES"}};
  for (const auto& node : nodes) {
    rows.push_back({cell(node, "name"), field(node, "up") == true ? "up" : "DOWN",
                    cell(node, "state"), cell(node, "http"), cell(node, "zone"), cell(node, "disk"),
                    field(node, "voter") == true ? "yes" : "no", cell(node, "roles")});
  }
  return format_table(rows);
}

std::string format_colors(const json::array& colors) {
  table_rows rows{
      {"COLOR", "ORDER", "OWNER", "TERM", "SEQUENCER", "ENGINES", "SHARDS", "COPIES", "CAN TAKE"}};
  std::string waits;
  for (const auto& color : colors) {
    const std::string failures = cell(color, "failures_tolerated");
    rows.push_back({cell(color, "name"), cell(color, "order"), cell(color, "owner"),
                    cell(color, "term"), cell(color, "sequencer"), cell(color, "engines"),
                    std::to_string(color.at("shards").as_array().size()),
                    cell(color, "copies") + " of " + cell(color, "wanted_copies"),
                    failures + (failures == "1" ? " more failure" : " more failures")});
    if (!field(color, "waiting_for").is_null()) {
      waits +=
          fmt::format("\n{} is waiting for: {}", cell(color, "name"), cell(color, "waiting_for"));
    }
  }
  return format_table(rows) + waits;
}

std::string format_reconfigurations(const json::array& all) {
  table_rows rows{{"RECONFIGURED", "COLOR", "TERM", "SEQUENCER", "TOOK", "CAUSE"}};
  for (auto index = all.size() - std::min(all.size(), shown_reconfigurations); index < all.size();
       ++index) {
    const json::value& each = all[index];
    rows.push_back({cell(each, "time"), cell(each, "color"), cell(each, "term"),
                    cell(each, "sequencer"), span_cell(each, "duration_us"), cell(each, "cause")});
  }
  return format_table(rows);
}

std::string headline(const json::value& status) {
  const std::string state = cell(status, "layout") == "0"      ? "waiting for every voter to start"
                            : field(status, "settled") == true ? "settled"
                                                               : "changing";
  return fmt::format("Cluster {}, as {} sees it: layout {}, {}", cell(status, "name"),
                     cell(status, "node"), cell(status, "layout"), state);
}

}  // namespace

std::string format_status(const json::value& status) {
  std::string text = headline(status);
  for (const auto& step : status.at("pending").as_array()) {
    text += "\n  pending: " + cell_of(step);
  }
  text += "\n\n" + format_nodes(status.at("nodes").as_array());
  if (const auto& colors = status.at("colors").as_array(); !colors.empty()) {
    text += "\n\n" + format_colors(colors);
  }
  if (const auto& past = status.at("reconfigurations").as_array(); !past.empty()) {
    text += "\n\n" + format_reconfigurations(past);
  }
  return text;
}

std::string format_actors(const json::array& actors) {
  table_rows rows{{"PATH", "ROLE", "NODE", "TERM", "RESTARTS", "MAILBOX"}};
  for (const auto& actor : actors) {
    rows.push_back({cell(actor, "path"), cell(actor, "role"), cell(actor, "node"),
                    cell(actor, "term"), cell(actor, "restarts"),
                    field(actor, "reachable") == true ? cell(actor, "mailbox") : "UNREACHABLE"});
  }
  return format_table(rows);
}

std::string format_actor(const json::value& actor) {
  std::string text = format_actors(json::array(1, actor));
  if (const auto* state = field(actor, "state").if_object(); state != nullptr && !state->empty()) {
    table_rows rows;
    for (const auto& [key, value] : *state) {
      rows.push_back({std::string{key}, cell_of(value)});
    }
    text += "\n\n" + format_table(rows);
  }
  return text;
}

std::string format_phases(const json::value& reconfiguration) {
  std::string total = span_cell(reconfiguration, "duration_us");
  if (field(reconfiguration, "agree_us").is_null()) {
    return total;
  }
  return fmt::format("{} (seal {}, copy {}, agree {})", total,
                     span_cell(reconfiguration, "seal_us"), span_cell(reconfiguration, "copy_us"),
                     span_cell(reconfiguration, "agree_us"));
}

}  // namespace quipu
