#include "actors/gateway/front/json_body.hpp"

#include <algorithm>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <fmt/format.h>

namespace quipu {
namespace {

namespace json = boost::json;

/// More than any entry within the limits needs. It bounds the time and memory that parsing takes.
constexpr std::size_t most_values = 100'000;
constexpr std::size_t most_depth = 128;

struct punctuation {
  std::size_t fields = 0;
  std::size_t values = 0;
};

punctuation count_punctuation(std::string_view text) {
  punctuation count;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    if (each == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += each == '\\' ? 1 : 0;
    } else {
      count.fields += each == ':' ? 1 : 0;
      count.values += each == ',' || each == '[' || each == '{' ? 1 : 0;
    }
  }
  return count;
}

std::size_t count_fields(const json::value& parsed) {
  std::size_t count = 0;
  if (const auto* object = parsed.if_object()) {
    for (const auto& field : *object) {
      count += 1 + count_fields(field.value());
    }
  } else if (const auto* items = parsed.if_array()) {
    for (const auto& item : *items) {
      count += count_fields(item);
    }
  }
  return count;
}

result<json::value> parse_strictly(std::string_view text) {
  const punctuation written = count_punctuation(text);
  if (written.values > most_values) {
    return fail(error_code::too_large,
                fmt::format("the body is over the limit of {} JSON values", most_values));
  }
  json::error_code failure;
  auto parsed = json::parse(text, failure, json::make_shared_resource<json::monotonic_resource>(),
                            {.max_depth = most_depth});
  if (failure) {
    return fail(error_code::invalid, "the body is not valid JSON: " + failure.message());
  }
  // The parser keeps the last of a repeated field and says nothing.
  if (count_fields(parsed) != written.fields) {
    return fail(error_code::invalid, "a field is repeated in one of the body's objects");
  }
  return parsed;
}

}  // namespace

json::value json_body(call& asked) {
  return asked.take(parse_strictly(std::exchange(asked.request().body, {})));
}

json_fields::json_fields(call& asked, const json::value& object, std::string place,
                         std::initializer_list<std::string_view> known)
    : asked_{asked}, object_{object.if_object()}, place_{std::move(place)} {
  if (object_ == nullptr) {
    asked.fault(place_ + " must be a JSON object");
    return;
  }
  for (const auto& field : *object_) {
    if (std::ranges::find(known, std::string_view{field.key()}) == known.end()) {
      asked.fault(fmt::format("unknown field {} in {}, which takes {}", in_quotes(field.key()),
                              place_, fmt::join(known, ", ")));
      return;
    }
  }
}

const json::value* json_fields::find(std::string_view name) const {
  const auto* found = object_ == nullptr ? nullptr : object_->if_contains(name);
  return found == nullptr || found->is_null() ? nullptr : found;
}

std::optional<std::string_view> json_fields::text(std::string_view name) const {
  const auto* found = find(name);
  if (found != nullptr && found->is_string()) {
    return found->get_string();
  }
  if (found != nullptr) {
    fault(name, "must be a string");
  }
  return std::nullopt;
}

std::string_view json_fields::required_text(std::string_view name) const {
  const auto found = text(name);
  if (!found) {
    fault(name, "is missing");
  }
  return found.value_or("");
}

std::span<const json::value> json_fields::list(std::string_view name) const {
  const auto* found = find(name);
  if (found != nullptr && found->is_array()) {
    return {found->get_array().data(), found->get_array().size()};
  }
  if (found != nullptr) {
    fault(name, "must be an array");
  }
  return {};
}

std::vector<std::string> json_fields::texts(std::string_view name) const {
  std::vector<std::string> found;
  for (const json::value& each : list(name)) {
    if (!each.is_string()) {
      fault(name, "must hold only strings");
      break;
    }
    found.emplace_back(each.get_string());
  }
  return found;
}

void json_fields::fault(std::string_view name, std::string_view problem) const {
  asked_.fault(fmt::format("'{}' in {} {}", name, place_, problem));
}

}  // namespace quipu
