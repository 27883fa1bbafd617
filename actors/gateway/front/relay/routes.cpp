#include <span>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/json_body.hpp"
#include "actors/gateway/front/relay/append.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

json::object color_named(call& asked) {
  const std::string name = asked.path(0);
  asked.require(check_name("color", name));
  return {{"name", name}};
}

// Only their types are checked here. What they may be is the cluster's to say.
void add_settings(call& asked, json::object& color) {
  const json::value body = json_body(asked);
  const json_fields fields{
      asked,
      body,
      "the body",
      {"order", "owner", "copies", "min_copies", "shards", "sequencers", "engines"}};
  for (const char* name : {"order", "owner"}) {
    if (const auto text = fields.text(name)) {
      color[name] = *text;
    }
  }
  for (const char* name : {"copies", "min_copies", "shards", "sequencers", "engines"}) {
    if (const auto* count = fields.find(name)) {
      if (!count->is_int64() || count->get_int64() < 1) {
        fields.fault(name, "must be a whole number above 0");
      }
      color[name] = *count;
    }
  }
}

void change_colors(call& asked, std::string command, const json::object& argument) {
  const auto on_answer = [](call& done, const std::string& text) {
    json::object answer = json::parse(text).as_object();
    const bool created = answer.contains("created") && answer.at("created") == true;
    done.reply_json(answer, created ? 201 : 200);
  };
  if (session* gateway = asked.begin()) {
    gateway->command(std::move(command), json::serialize(argument), steady_now(),
                     asked.then<std::string>(on_answer));
  }
}

void put_color(call& asked) {
  json::object color = color_named(asked);
  if (!asked.request().body.empty()) {
    add_settings(asked, color);
  }
  change_colors(asked, "add_color", color);
}

void delete_color(call& asked) {
  json::object color = color_named(asked);
  color["force"] = asked.flag("force");
  change_colors(asked, "remove_color", color);
}

}  // namespace

std::span<const http_route> relay_routes() {
  static constexpr std::array routes{
      http_route{"POST", "/v1/append", append_entry, "", limits::message_bytes},
      http_route{"PUT", "/v1/colors/{color}", put_color},
      http_route{"DELETE", "/v1/colors/{color}", delete_color, "force"}};
  return routes;
}

}  // namespace quipu
