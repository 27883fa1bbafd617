#include "actors/flow/settings.hpp"

#include <fmt/format.h>

namespace quipu::flow {
namespace {

constexpr const char* settings_prefix = "f/";
constexpr const char* colors_prefix = "o/";
constexpr std::size_t most_endpoints = 64;

std::string settings_key(std::string_view flow) {
  return std::string{settings_prefix}.append(flow);
}

result<> change(settings_row& settings, const settings_request& request) {
  if (request.action == settings_action::retain) {
    settings.retention = request.retention;
    return {};
  }
  std::erase_if(settings.endpoints,
                [&](const endpoint& each) { return each.version == request.callee.version; });
  if (request.action == settings_action::add_endpoint) {
    if (settings.endpoints.size() == most_endpoints) {
      return fail(error_code::refused,
                  fmt::format("a flow can have {} endpoints: delete an old one", most_endpoints));
    }
    settings.endpoints.push_back(request.callee);
  }
  return {};
}

}  // namespace

duration retention_of(const table& rows, std::string_view flow) {
  const auto* found = rows.find<settings_row>(settings_key(flow));
  return found != nullptr ? found->retention : usual_retention;
}

void for_each_flow(const table& rows,
                   const std::function<void(std::string_view, const settings_row&)>& visit) {
  rows.for_each<settings_row>(
      settings_prefix,
      [&](const std::string& key, const settings_row& each) { visit(flow_in(key), each); });
}

std::vector<std::string> colors_with_endpoints(const table& rows) {
  std::vector<std::string> colors;
  for (const auto& [key, unused] : rows.scan(colors_prefix)) {
    colors.emplace_back(flow_in(key));
  }
  return colors;
}

result<flow_settings> apply_settings(table& rows, const settings_request& request) {
  if (request.action != settings_action::show && rows.is_full()) {
    return fail(error_code::overloaded, "the color has too much unfinished work");
  }
  if (request.action == settings_action::announce_color) {
    rows.put(colors_prefix + request.flow, settings_row{});
    return flow_settings{};
  }
  const auto* found = rows.find<settings_row>(settings_key(request.flow));
  settings_row settings = found != nullptr ? *found : settings_row{};
  if (request.action != settings_action::show) {
    if (auto changed = change(settings, request); !changed) {
      return fail(changed.error());
    }
    const bool is_usual = settings.retention == usual_retention && settings.endpoints.empty();
    rows.put(settings_key(request.flow), is_usual ? row{} : row{settings});
  }
  for (endpoint& each : settings.endpoints) {
    each.secret.clear();
  }
  return flow_settings{settings.retention, std::move(settings.endpoints)};
}

}  // namespace quipu::flow
