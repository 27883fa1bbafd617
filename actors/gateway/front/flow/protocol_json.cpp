#include "actors/gateway/front/flow/protocol_json.hpp"

#include <span>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

namespace json = boost::json;

/// Bounds the memory that parsing takes. A body within its limit that makes sense has fewer.
constexpr std::ptrdiff_t most_json_values = 2'000'000;

/// Takes the fields of one object, and keeps the first fault of the whole body.
class field_reader {
public:
  field_reader(const json::value& given, std::string_view place, result<>& verdict)
      : object_{given.if_object()}, place_{place}, verdict_{verdict} {
    if (object_ == nullptr) {
      complain(fmt::format("{} must be a JSON object", place));
    }
  }

  /// Leaves `target` as it is if the field is absent or null.
  template <class T>
  field_reader& may_have(std::string_view name, T& target) {
    known_.at(known_count_++) = name;
    const json::value* found = object_ == nullptr ? nullptr : object_->if_contains(name);
    if (found != nullptr && !found->is_null()) {
      if (const result<> read = convert(*found, target); !read) {
        complain(fmt::format("'{}' in {}: {}", name, place_, read.error().message));
      }
    }
    found_count_ += found != nullptr ? 1 : 0;
    return *this;
  }

  template <class T>
  field_reader& has(std::string_view name, T& target) {
    if (object_ != nullptr && !object_->contains(name)) {
      complain(fmt::format("'{}' in {} is missing", name, place_));
    }
    return may_have(name, target);
  }

  void and_no_more() {
    if (object_ == nullptr || object_->size() == found_count_) {
      return;
    }
    const std::span known{known_.data(), known_count_};
    for (const auto& field : *object_) {
      if (std::ranges::find(known, std::string_view{field.key()}) == known.end()) {
        return complain(fmt::format("unknown field {} in {}, which takes {}",
                                    in_quotes(field.key()), place_, fmt::join(known, ", ")));
      }
    }
  }

private:
  void complain(std::string message) {
    if (verdict_) {
      verdict_ = fail(error_code::invalid, std::move(message));
    }
  }

  static result<> unless(bool is_right, const char* problem) {
    return is_right ? result<>{} : fail(error_code::invalid, problem);
  }

  template <class T>
  static result<> parsed(const json::value& given, T& target,
                         result<T> (*parse)(std::string_view)) {
    return unless(given.is_string(), "it must be a string")
        .and_then([&] { return parse(given.get_string()); })
        .map([&](T value) { target = value; });
  }

  static result<> convert(const json::value& given, std::string& target) {
    return unless(given.is_string(), "it must be a string").map([&] {
      target = given.get_string();
    });
  }

  static result<> convert(const json::value& given, bool& target) {
    return unless(given.is_bool(), "it must be true or false").map([&] {
      target = given.get_bool();
    });
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  static result<> convert(const json::value& given, Number& target) {
    json::error_code failure;
    target = given.to_number<Number>(failure);
    return unless(!failure, std::is_integral_v<Number> ? "it must be a whole number below 2^32"
                                                       : "it must be a number");
  }

  static result<> convert(const json::value& given, duration& target) {
    return parsed(given, target, parse_duration);
  }
  static result<> convert(const json::value& given, operation_kind& target) {
    return parsed(given, target, parse_kind);
  }
  static result<> convert(const json::value& given, command_type& target) {
    return parsed(given, target, parse_command_type);
  }

  template <class T>
  result<> convert(const json::value& given, std::optional<T>& target) {
    return convert(given, target.emplace());
  }

  template <class T>
  result<> convert(const json::value& given, std::vector<T>& target) {
    return unless(given.is_array(), "it must be an array").map([&] {
      for (const auto* each = given.get_array().begin();
           verdict_ && each != given.get_array().end(); ++each) {
        std::ignore = convert(*each, target.emplace_back());
      }
    });
  }

  result<> convert(const json::value& given, retry_policy& target) {
    field_reader{given, "a retry policy", verdict_}
        .may_have("attempts", target.attempts)
        .may_have("delay", target.delay)
        .may_have("factor", target.factor)
        .may_have("max_delay", target.max_delay)
        .and_no_more();
    return {};
  }

  result<> convert(const json::value& given, command& target) {
    field_reader{given, "a command", verdict_}
        .has("type", target.type)
        .may_have("position", target.position)
        .may_have("kind", target.kind)
        .may_have("name", target.name)
        .may_have("key", target.key)
        .may_have("value", target.value)
        .may_have("duration", target.duration)
        .may_have("transaction", target.transaction)
        .may_have("try", target.try_number)
        .may_have("ticket", target.ticket)
        .may_have("code", target.why.code)
        .may_have("message", target.why.message)
        .may_have("retry", target.retry)
        .may_have("keep", target.keep)
        .and_no_more();
    return {};
  }

  result<> convert(const json::value& given, report& target) {
    field_reader{given, "a report", verdict_}
        .has("flow", target.of.flow)
        .has("run", target.of.run)
        .has("key", target.of.key)
        .has("attempt", target.of.number)
        .has("seen", target.seen)
        .may_have("commands", target.commands)
        .and_no_more();
    return {};
  }

  result<> convert(const json::value& given, offer& target) {
    field_reader{given, "a flow", verdict_}
        .has("name", target.name)
        .may_have("version", target.version)
        .may_have("draining", target.draining)
        .and_no_more();
    return {};
  }

  const json::object* object_;
  std::string_view place_;
  result<>& verdict_;
  std::array<std::string_view, 16> known_;
  std::size_t known_count_ = 0;
  std::size_t found_count_ = 0;
};

template <class T, class Read>
result<T> parse_body(std::string_view body, const Read& read) {
  if (std::cmp_greater(body.size(), most_json_values) &&
      std::ranges::count(body, ',') > most_json_values) {
    return fail(error_code::too_large, "the body has too many JSON values");
  }
  json::monotonic_resource memory{2 * body.size()};
  json::error_code failure;
  const json::value given = json::parse(body, failure, &memory);
  if (failure) {
    return fail(error_code::invalid, "the body is not valid JSON: " + failure.message());
  }
  T target;
  result<> verdict;
  field_reader fields{given, "the body", verdict};
  read(fields, target);
  fields.and_no_more();
  return verdict.map([&] { return std::move(target); });
}

struct event_writer {
  std::string& to;

  void text(std::string_view name, const std::string& value) const {
    if (!value.empty()) {
      to.append(",\"").append(name).append("\":").append(json_string(value));
    }
  }

  void operator()(const events::started& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"seq":"{}")", raw(each.seq));
    text("value", each.value);
    text("ticket", each.ticket);
  }

  void operator()(const events::opened& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"position":{},"kind":"{}","name":{})", each.position,
                   name_of(each.kind), json_string(each.name));
  }

  void operator()(const events::run& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"position":{},"try":{},"seq":"{}")", each.position,
                   each.number, raw(each.seq));
  }

  void operator()(const events::wait& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"position":{})", each.position);
  }

  void operator()(const events::done& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"position":{})", each.position);
    text("value", each.value);
    text("ticket", each.ticket);
  }

  void operator()(const events::failed& each) const {
    fmt::format_to(std::back_inserter(to), R"(,"position":{},"code":{},"message":{})",
                   each.position, json_string(each.why.code), json_string(each.why.message));
    text("ticket", each.ticket);
  }

  void operator()(const auto& /*hidden*/) const {
    ensure(false, "a delivery has only visible events");
  }
};

/// Without the braces.
void write_delivery(std::string& to, const delivery& told) {
  fmt::format_to(std::back_inserter(to), R"("flow":"{}","run":{},"key":{},"attempt":{},"from":{})",
                 told.to.flow, json_string(told.to.run), json_string(told.to.key), told.to.number,
                 told.from);
  if (told.task) {
    to.append(R"(,"task":true,"version":)").append(json_string(told.version));
  }
  to.append(told.more ? R"(,"more":true)" : "").append(told.over ? R"(,"over":true)" : "");
  to.append(R"(,"events":[)");
  for (const event& each : told.events) {
    to.append(&each == told.events.data() ? "" : ",").append(R"({"type":")");
    to.append(event_names.at(each.index())).push_back('"');
    std::visit(event_writer{to}, each);
    to.push_back('}');
  }
  to.push_back(']');
}

}  // namespace

result<exchange> parse_exchange(std::string_view body) {
  return parse_body<exchange>(body, [](field_reader& fields, exchange& target) {
    fields.has("worker", target.worker)
        .may_have("flows", target.flows)
        .may_have("take", target.take)
        .may_have("wait", target.wait)
        .may_have("lease", target.lease)
        .may_have("reports", target.reports);
  });
}

result<report> parse_answer(std::string_view body) {
  return parse_body<report>(body, [](field_reader& fields, report& target) {
    fields.has("seen", target.seen).has("commands", target.commands);
  });
}

std::string reply_json(const exchange_reply& reply) {
  std::string text = fmt::format(R"({{"ticket":"{}","deliveries":[)", reply.ticket.text());
  for (const delivery& each : reply.deliveries) {
    text.append(&each == reply.deliveries.data() ? "{" : ",{");
    write_delivery(text, each);
    text.push_back('}');
  }
  return std::move(text.append("]}"));
}

std::string invocation_json(const delivery& task, std::string_view color, const ticket& position) {
  std::string text = fmt::format(R"({{"ticket":"{}","color":"{}",)", position.text(), color);
  write_delivery(text, task);
  return std::move(text.append("}"));
}

}  // namespace quipu::flow
