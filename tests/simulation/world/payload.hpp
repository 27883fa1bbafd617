#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <vector>

// Each simulated record starts with its own number, so it can be recognized wherever it turns up.

namespace quipu::simulation {

enum class record_id : std::uint32_t {};

inline constexpr std::string_view payload_mark = "<r";

/// At least long enough for the number.
inline std::string payload(record_id id, std::size_t bytes) {
  const auto number = static_cast<std::uint32_t>(id);
  std::string text = std::string{payload_mark} + std::to_string(number) + ">";
  text.resize(std::max(bytes, text.size()), static_cast<char>('a' + number % 26));
  return text;
}

/// Of the payload that `bytes` starts with.
inline std::optional<record_id> id_of(std::string_view bytes) {
  if (!bytes.starts_with(payload_mark)) {
    return std::nullopt;
  }
  std::uint32_t number = 0;
  const auto [end, fault] =
      std::from_chars(bytes.begin() + payload_mark.size(), bytes.end(), number);
  const bool whole = fault == std::errc{} && end != bytes.end() && *end == '>';
  return whole ? std::optional{record_id{number}} : std::nullopt;
}

inline void find_payloads(std::string_view bytes, std::vector<record_id>& found) {
  for (auto at = bytes.find(payload_mark); at != bytes.npos;
       at = bytes.find(payload_mark, at + 1)) {
    if (const auto id = id_of(bytes.substr(at))) {
      found.push_back(*id);
    }
  }
}

}  // namespace quipu::simulation
