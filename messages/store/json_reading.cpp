#include <charconv>

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <xxhash.h>

#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"
#include "messages/store/json_forms.hpp"

namespace quipu::stores {
namespace {

using json_kind = exact_json::kind;

/// Reads an object whose values have to keep their spelling. Reading never fails: the first fault
/// is kept for `finish`, which also refuses any member that was not asked for.
class member_reader {
public:
  member_reader(const exact_json& object, std::string place)
      : object_{object}, place_{std::move(place)} {}

  /// Any value, null included.
  std::string json(std::string_view name) {
    known_.push_back(name);
    const exact_json* found = object_.find(name);
    if (found == nullptr) {
      fault(name, "is missing");
    }
    return found != nullptr ? found->text() : "";
  }

  /// Here, null counts as absent.
  const exact_json* find(std::string_view name, json_kind wanted, std::string_view described) {
    known_.push_back(name);
    const exact_json* found = object_.find(name);
    if (found != nullptr && !found->is(wanted) && !found->is(json_kind::null)) {
      fault(name, fmt::format("must be {}", described));
    }
    return found != nullptr && found->is(wanted) ? found : nullptr;
  }

  std::optional<std::string> text(std::string_view name) {
    const exact_json* found = find(name, json_kind::string, "a string");
    return found != nullptr ? std::optional{found->characters()} : std::nullopt;
  }

  std::string required_text(std::string_view name) {
    auto found = text(name);
    if (!found) {
      fault(name, "is missing");
    }
    return std::move(found).value_or("");
  }

  std::optional<bool> flag(std::string_view name) {
    const exact_json* found = find(name, json_kind::boolean, "true or false");
    return found != nullptr ? std::optional{found->token() == "true"} : std::nullopt;
  }

  std::optional<std::uint32_t> count(std::string_view name) {
    const exact_json* found = find(name, json_kind::number, "a whole number");
    const std::string_view digits = found != nullptr ? std::string_view{found->token()} : "0";
    std::uint32_t value = 0;
    if (const auto [end, why] = std::from_chars(digits.begin(), digits.end(), value);
        why != std::errc{} || end != digits.end()) {
      fault(name, "must be a whole number");
    }
    return found != nullptr ? std::optional{value} : std::nullopt;
  }

  /// The place of its text among `words`, or 0.
  std::uint8_t choice(std::string_view name, std::initializer_list<std::string_view> words) {
    const auto given = text(name);
    const auto* found = given ? std::ranges::find(words, *given) : words.begin();
    if (found == words.end()) {
      fault(name, fmt::format("must be one of {}", fmt::join(words, ", ")));
      return 0;
    }
    return found - words.begin();
  }

  template <class T>
  std::optional<T> option(std::string_view name, result<T> (*parse)(std::string_view)) {
    const auto given = text(name);
    return given ? std::optional{take(name, parse(*given))} : std::nullopt;
  }

  template <class T>
  T take(std::string_view name, result<T> parsed) {
    if (!parsed) {
      fault(name, "is wrong: " + parsed.error().message);
    }
    return std::move(parsed).value_or(T{});
  }

  void fault(std::string_view name, std::string_view problem) {
    if (fault_.empty()) {
      fault_ = fmt::format("'{}' in {} {}", name, place_, problem);
    }
  }

  template <class T>
  result<T> finish(T read) const {
    if (!object_.is(json_kind::object)) {
      return fail(error_code::invalid, place_ + " must be a JSON object");
    }
    if (!fault_.empty()) {
      return fail(error_code::invalid, fault_);
    }
    for (const exact_json& each : object_.items()) {
      if (std::ranges::find(known_, each.name()) == known_.end()) {
        return fail(error_code::invalid,
                    fmt::format("unknown field {} in {}, which takes {}", in_quotes(each.name()),
                                place_, fmt::join(known_, ", ")));
      }
    }
    return read;
  }

private:
  const exact_json& object_;
  std::string place_;
  std::vector<std::string_view> known_;
  std::string fault_;
};

class step_reader {
public:
  step_reader(const exact_json& given, std::size_t index, std::string& color)
      : fields_{given, fmt::format("steps[{}]", index)}, color_{color} {}

  result<step> read() { return fields_.finish(step_for(fields_.required_text("op"))); }

private:
  step step_for(std::string_view op) {
    if (op == "get") {
      return get_step{own_name("store"), fields_.required_text("key")};
    }
    if (op == "list") {
      return list_request{own_name("store"), fields_.text("prefix").value_or(""),
                          fields_.text("after").value_or(""),
                          fields_.count("limit").value_or(list_request{}.limit),
                          fields_.flag("values").value_or(true)};
    }
    if (op == "check") {
      return check_step{own_name("store"), fields_.required_text("key"), expectation()};
    }
    if (op == "push") {
      return push_step{own_name("queue"),
                       {data(), fields_.text("key").value_or(""),
                        fields_.option("delay", parse_duration).value_or(duration{})}};
    }
    if (op == "ack") {
      return ack_step{
          own_name("queue"),
          fields_.take("receipt", queues::lease_receipt::parse(fields_.required_text("receipt")))};
    }
    if (op == "append") {
      return new_record{own_name("book"), tags(), data()};
    }
    change made = change_for(op);
    return write_request{own_name("store"), fields_.required_text("key"), std::move(made)};
  }

  change change_for(std::string_view op) {
    if (op == "put") {
      return {change_kind::put, fields_.json("value")};
    }
    if (op == "patch" || op == "merge") {
      return {op == "patch" ? change_kind::json_patch : change_kind::merge_patch,
              fields_.json("patch"), fields_.flag("create").value_or(false)};
    }
    if (op != "delete") {
      fields_.fault(
          "op", "must be one of get, list, check, put, delete, patch, merge, push, ack, append");
    }
    return {change_kind::remove};
  }

  std::string own_name(std::string_view what) {
    auto [name, color] = fields_.take(what, parse_book(fields_.required_text(what), what));
    if (!color_.empty() && color != color_) {
      fields_.fault(
          what,
          fmt::format("is not in the color '{}', and a transaction cannot span colors", color_));
    }
    color_ = std::move(color);
    return std::move(name);
  }

  condition expectation() {
    const auto version = fields_.option("version", parse_seqnum);
    const auto exists = fields_.flag("exists");
    if (version.has_value() == exists.has_value()) {
      fields_.fault("version", "or 'exists' must be given, but not both");
    }
    return exists == true ? condition{.match = version_set{.any = true}}
                          : condition::version_is(version.value_or(no_seqnum));
  }

  std::string data() {
    const auto text = fields_.text("data");
    const auto encoded = fields_.text("data_base64");
    std::string bytes = text.value_or("");
    if (encoded && (text || !absl::Base64Unescape(*encoded, &bytes))) {
      fields_.fault("data_base64", "must be base64, and given instead of 'data'");
    }
    return bytes;
  }

  std::vector<std::string> tags() {
    std::vector<std::string> found;
    const exact_json* given = fields_.find("tags", json_kind::array, "an array");
    for (const exact_json& each : given != nullptr ? given->items() : std::vector<exact_json>{}) {
      each.is(json_kind::string) ? found.push_back(each.characters())
                                 : fields_.fault("tags", "must hold only strings");
    }
    return found;
  }

  member_reader fields_;
  std::string& color_;
};

result<parsed_script> script_from(const exact_json& body) {
  member_reader fields{body, "the transaction"};
  script read{.options = {isolation{fields.choice("isolation", {"serializable", "snapshot"})},
                          fields.option("snapshot", parse_seqnum)},
              .dry_run = fields.flag("dry_run").value_or(false),
              .results = wanted_results{fields.choice("results", {"all", "last", "none"})}};
  const exact_json* steps = fields.find("steps", json_kind::array, "an array");
  if (steps == nullptr || steps->items().empty() || steps->items().size() > script::most_steps) {
    fields.fault("steps", fmt::format("must have 1 to {} steps", script::most_steps));
  }
  auto parsed = fields.finish(parsed_script{std::move(read)});
  for (std::size_t index = 0; parsed && index < steps->items().size(); ++index) {
    auto each = step_reader{steps->items()[index], index, parsed->color}.read();
    if (!each) {
      return fail(std::move(each.error()));
    }
    parsed->steps.steps.push_back(std::move(*each));
  }
  return parsed;
}

}  // namespace

result<parsed_script> parse_script(std::string_view json) {
  // A document stands three levels down, or five in a JSON Patch.
  auto parsed = exact_json::parse(json, json_depth + 5).and_then(script_from);
  if (parsed) {
    parsed->steps.fingerprint = XXH3_64bits(json.data(), json.size());
  }
  return parsed;
}

result<settings_change> parse_settings(std::string_view json) {
  return exact_json::parse(json).and_then([](const exact_json& body) {
    member_reader fields{body, "the settings"};
    return fields.finish(settings_change{.history = fields.option("history", parse_duration),
                                         .views = fields.option("views", parse_view_policy),
                                         .snapshot_every = fields.count("snapshot_every")});
  });
}

result<object> parse_object(std::string_view json) {
  return exact_json::parse(json, json_depth + 1).and_then([](const exact_json& line) {
    member_reader fields{line, "the object"};
    return fields.finish(object{
        fields.required_text("key"), fields.option("version", parse_seqnum).value_or(no_seqnum),
        fields.option("time", parse_time).value_or(log_time{}), fields.json("value")});
  });
}

}  // namespace quipu::stores
