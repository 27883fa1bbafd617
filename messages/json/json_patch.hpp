#pragma once

#include "messages/json/exact_json.hpp"

namespace quipu {

/// RFC 6902, and `{"op": "increment", "path", "value"}`, for which a missing member counts as 0.
class json_patch {
public:
  static constexpr std::size_t most_operations = 1000;

  static result<json_patch> parse(std::string_view text);
  /// Fails with `condition_failed` if a test does, and with `refused` if a path leads nowhere.
  result<exact_json> applied_to(exact_json document) const;

  enum class verb : std::uint8_t { add, remove, replace, move, copy, test, increment };
  /// An RFC 6901 pointer, with its escapes resolved.
  using pointer = std::vector<std::string>;

  struct operation {
    verb op{};
    pointer path;
    pointer from;
    exact_json value;
  };

private:
  std::vector<operation> operations_;
};

/// RFC 7396.
void merge_into(exact_json& document, const exact_json& patch);

}  // namespace quipu
