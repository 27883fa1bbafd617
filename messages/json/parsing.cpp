#include <algorithm>

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/format.h>

#include "messages/json/exact_json.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

using parse_error = boost::json::error_code;
using piece = boost::json::string_view;

/// Accepts whatever the parser does, except for a name that is repeated in one object.
class json_checker {
public:
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_string_size = -1;
  static constexpr std::size_t max_key_size = -1;

  std::optional<std::string> repeated;

  static bool on_document_begin(parse_error& /*why*/) { return true; }
  static bool on_document_end(parse_error& /*why*/) { return true; }
  static bool on_array_begin(parse_error& /*why*/) { return true; }
  static bool on_array_end(std::size_t /*count*/, parse_error& /*why*/) { return true; }
  static bool on_object_begin(parse_error& /*why*/) { return true; }
  static bool on_string_part(piece /*text*/, std::size_t /*size*/, parse_error& /*why*/) {
    return true;
  }
  static bool on_string(piece /*text*/, std::size_t /*size*/, parse_error& /*why*/) { return true; }
  static bool on_number_part(piece /*text*/, parse_error& /*why*/) { return true; }
  static bool on_int64(std::int64_t /*value*/, piece /*text*/, parse_error& /*why*/) {
    return true;
  }
  static bool on_uint64(std::uint64_t /*value*/, piece /*text*/, parse_error& /*why*/) {
    return true;
  }
  static bool on_double(double /*value*/, piece /*text*/, parse_error& /*why*/) { return true; }
  static bool on_bool(bool /*value*/, parse_error& /*why*/) { return true; }
  static bool on_null(parse_error& /*why*/) { return true; }
  static bool on_comment_part(piece /*text*/, parse_error& /*why*/) { return true; }
  static bool on_comment(piece /*text*/, parse_error& /*why*/) { return true; }

  bool on_key_part(piece text, std::size_t /*size*/, parse_error& /*why*/) {
    name_.append(text.data(), text.size());
    return true;
  }

  bool on_key(piece text, std::size_t /*size*/, parse_error& /*why*/) {
    names_.push_back(std::exchange(name_, {}).append(text.data(), text.size()));
    return true;
  }

  bool on_object_end(std::size_t count, parse_error& why) {
    const auto first = names_.end() - static_cast<std::ptrdiff_t>(count);
    std::sort(first, names_.end());
    if (const auto twice = std::adjacent_find(first, names_.end()); twice != names_.end()) {
      repeated = *twice;
      why = boost::json::error::syntax;
    }
    names_.erase(first, names_.end());
    return !repeated;
  }

private:
  std::string name_;
  /// Of all the objects that are open.
  std::vector<std::string> names_;
};

constexpr std::string_view json_spaces = " \t\r\n";

std::string_view without_margins(std::string_view text) {
  text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  text.remove_prefix(std::min(text.find_first_not_of(json_spaces), text.size()));
  return text.substr(0, text.find_last_not_of(json_spaces) + 1);
}

std::string parse_problem(parse_error why, std::string_view text, std::size_t depth) {
  using boost::json::error;
  if (why == error::too_deep) {
    return fmt::format("it nests deeper than {}", depth);
  }
  if (why == error::illegal_leading_surrogate || why == error::illegal_trailing_surrogate) {
    return "an escape is half of a surrogate pair";
  }
  return is_utf8(text) ? why.message() : "it is not UTF-8";
}

/// Cuts text that has been checked into its tokens. The parser hands strings over with their
/// escapes resolved, and those have to be kept.
class token_cutter {
public:
  explicit token_cutter(std::string_view checked) : rest_{checked} {}

  exact_json value(std::string_view first) {
    exact_json built{first};
    if (first == "[") {
      for (auto token = next(); token != "]"; token = next()) {
        built.items().push_back(value(token));
      }
    } else if (first == "{") {
      for (auto token = next(); token != "}"; token = next()) {
        built.add_member(std::string{token}, value(next()));
      }
    }
    return built;
  }

  std::string_view next() {
    while (is_gap(rest_.front())) {
      rest_.remove_prefix(1);
    }
    const std::string_view token = rest_.substr(0, token_size());
    rest_.remove_prefix(token.size());
    return token;
  }

private:
  static bool is_gap(char each) { return each <= ' ' || each == ',' || each == ':'; }
  static bool is_bracket(char each) {
    return each == '[' || each == ']' || each == '{' || each == '}';
  }

  std::size_t token_size() const {
    std::size_t size = 1;
    if (rest_.front() == '"') {
      while (rest_[size] != '"') {
        size += rest_[size] == '\\' ? 2 : 1;
      }
      return size + 1;
    }
    while (!is_bracket(rest_.front()) && size < rest_.size() && !is_gap(rest_[size]) &&
           !is_bracket(rest_[size])) {
      ++size;
    }
    return size;
  }

  std::string_view rest_;
};

}  // namespace

result<std::string_view> check_json(std::string_view text, std::size_t depth) {
  const std::string_view json = without_margins(text);
  if (json.empty()) {
    return fail(error_code::invalid, "there is no JSON: give a value, such as {}");
  }
  boost::json::basic_parser<json_checker> parser{boost::json::parse_options{.max_depth = depth}};
  parse_error why;
  const std::size_t taken = parser.write_some(false, json.data(), json.size(), why);
  if (const auto& name = parser.handler().repeated) {
    return fail(error_code::invalid,
                fmt::format("the name {} is repeated in one JSON object", in_quotes(*name)));
  }
  if (why || taken != json.size()) {
    return fail(error_code::invalid,
                fmt::format("not valid JSON at byte {}: {}", json.data() - text.data() + taken + 1,
                            why ? parse_problem(why, json, depth) : "more follows the value"));
  }
  return json;
}

result<exact_json> exact_json::parse(std::string_view text, std::size_t depth) {
  return check_json(text, depth).map([](std::string_view checked) {
    token_cutter cutter{checked};
    return cutter.value(cutter.next());
  });
}

}  // namespace quipu
