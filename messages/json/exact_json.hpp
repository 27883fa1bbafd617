#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

// JSON whose numbers and strings stay exactly as they were written. Invalid UTF-8, a lone surrogate
// and a name repeated in one object are all refused.

namespace quipu {

inline constexpr std::size_t json_depth = 128;

/// Checks `text`, and returns it without a byte order mark or the white space around it.
result<std::string_view> check_json(std::string_view text, std::size_t depth = json_depth);
/// Valid JSON with its line breaks turned into spaces, for JSON Lines and server-sent events.
std::string on_one_line(std::string json);
/// Valid UTF-8 as a JSON string.
std::string json_string(std::string_view text);

class exact_json {
public:
  enum class kind : std::uint8_t { null, boolean, number, string, array, object };

  exact_json() = default;
  /// A scalar as it is spelled in JSON, or "[" or "{" for an empty container.
  explicit exact_json(std::string_view token) : token_{token} {}
  static result<exact_json> parse(std::string_view text, std::size_t depth = json_depth);

  kind type() const;
  bool is(kind wanted) const { return type() == wanted; }
  const std::string& token() const { return token_; }
  /// A string's characters.
  std::string characters() const;

  /// An array's elements, or an object's members in the order written.
  std::vector<exact_json>& items() { return items_; }
  const std::vector<exact_json>& items() const { return items_; }
  /// Of a member, in its object.
  std::string name() const;
  bool is_named(std::string_view name) const;
  /// Null unless this is an object with such a member.
  const exact_json* find(std::string_view name) const;
  exact_json* find(std::string_view name);
  /// The object must not have the name yet. `spelled_name` is a JSON string.
  exact_json& add_member(std::string spelled_name, exact_json value);
  const std::string& spelled_name() const { return spelled_name_; }
  /// Takes another value, and keeps its own name.
  void assign(exact_json value);

  /// With no white space.
  std::string text() const;
  /// The size of `text`.
  std::size_t bytes() const;
  /// Zero for a scalar.
  std::size_t depth() const;
  /// As RFC 6902 compares: numbers by value, strings by character, and members in any order.
  bool equals(const exact_json& other) const;

private:
  void write(std::string& to) const;

  std::string token_ = "null";
  std::string spelled_name_;
  std::vector<exact_json> items_;
};

}  // namespace quipu
