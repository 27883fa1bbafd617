#include "messages/spelling.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"

namespace quipu {
namespace {

struct unit {
  std::string_view suffix;
  std::uint64_t size;
};

constexpr std::array<unit, 6> time_units{{{"d", 86'400'000'000},
                                          {"h", 3'600'000'000},
                                          {"m", 60'000'000},
                                          {"s", 1'000'000},
                                          {"ms", 1'000},
                                          {"us", 1}}};
constexpr std::array<unit, 6> byte_units{{{"TiB", 1ULL << 40U},
                                          {"GiB", 1ULL << 30U},
                                          {"MiB", 1ULL << 20U},
                                          {"KiB", 1ULL << 10U},
                                          {"B", 1},
                                          {"", 1}}};

/// A whole number and then one of the units. The result leaves room to be added to a time.
std::optional<std::uint64_t> parse_quantity(std::string_view text, std::span<const unit> units) {
  constexpr std::uint64_t most = 1ULL << 60U;
  std::uint64_t count = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), count);
  const auto found = std::ranges::find(units, std::string_view{end, text.end()}, &unit::suffix);
  if (problem != std::errc{} || found == units.end() || count > most / found->size) {
    return std::nullopt;
  }
  return count * found->size;
}

bool is_name_character(char each) {
  return absl::ascii_isalnum(each) || each == '.' || each == '_' || each == '-';
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const auto* at = bytes.begin(); at != bytes.end();) {
    const auto point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) {
      return false;
    }
  }
  return true;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t shown_bytes = 80;
  const absl::string_view shown{text.data(), std::min(text.size(), shown_bytes)};
  const bool readable = is_utf8(text.substr(0, shown_bytes));
  return fmt::format("'{}'{}", readable ? absl::Utf8SafeCHexEscape(shown) : absl::CHexEscape(shown),
                     text.size() > shown_bytes ? "..." : "");
}

result<> check_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > limits::name_bytes ||
      !std::ranges::all_of(name, is_name_character)) {
    return fail(error_code::invalid,
                fmt::format("{} is not a {} name: use 1 to {} of A-Z a-z 0-9 . _ -",
                            in_quotes(name), what, limits::name_bytes));
  }
  return {};
}

result<> check_label(std::string_view what, std::string_view label) {
  if (label.empty() || label.size() > limits::tag_bytes) {
    return fail(error_code::invalid,
                fmt::format("the {} {} has {} bytes: use 1 to {}", what, in_quotes(label),
                            label.size(), limits::tag_bytes));
  }
  if (!is_utf8(label)) {
    return fail(error_code::invalid, fmt::format("the {} {} is not UTF-8", what, in_quotes(label)));
  }
  return {};
}

result<book_name> parse_book(std::string_view text, std::string_view what) {
  const auto at = text.find('@');
  const auto book = text.substr(0, at);
  const auto color = at == std::string_view::npos ? main_color : text.substr(at + 1);
  return check_name(what, book).and_then([&] { return check_name("color", color); }).map([&] {
    return book_name{std::string{book}, std::string{color}};
  });
}

result<seqnum> parse_seqnum(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem != std::errc{} || end != text.end()) {
    return fail(error_code::invalid,
                in_quotes(text) + " is not a seqnum: use a decimal number below 2^64");
  }
  return seqnum{value};
}

result<duration> parse_duration(std::string_view text) {
  if (const auto microseconds = text == "0" ? 0 : parse_quantity(text, time_units)) {
    return duration{*microseconds};
  }
  return fail(error_code::invalid,
              in_quotes(text) + " is not a duration: write it like 250ms, 30s, 5m, 12h or 7d");
}

std::string format_duration(duration span) {
  const auto count = static_cast<std::uint64_t>(span.count());
  const auto divides = [&](const unit& each) { return count % each.size == 0; };
  const auto& largest = *std::ranges::find_if(time_units, divides);
  return count == 0 ? "0" : fmt::format("{}{}", count / largest.size, largest.suffix);
}

result<std::uint64_t> parse_bytes(std::string_view text) {
  if (const auto bytes = parse_quantity(text, byte_units)) {
    return *bytes;
  }
  return fail(error_code::invalid,
              in_quotes(text) + " is not a size: write it like 4096, 64KiB, 128MiB or 10GiB");
}

std::string format_time(log_time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::FromUnixMicros(raw(time)),
                          absl::UTCTimeZone());
}

result<log_time> parse_time(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, std::string{text}, &time, nullptr)) {
    return fail(error_code::invalid,
                in_quotes(text) + " is not a time: write it like 2030-01-31T12:00:00Z");
  }
  return log_time_at(absl::ToUnixMicros(time));
}

}  // namespace quipu
