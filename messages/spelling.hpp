#pragma once

#include <string>
#include <string_view>

#include "messages/error.hpp"
#include "messages/ids.hpp"

// How users write names and values, the same in URLs, on the command line and in cluster.toml.

namespace quipu {

inline constexpr std::string_view main_color = "main";

bool is_utf8(std::string_view bytes);
/// Users' text made safe and short enough to stand in a message: quoted, with escapes.
std::string in_quotes(std::string_view text);

/// `what` is the word for it in the message, such as "book".
result<> check_name(std::string_view what, std::string_view name);
/// For tags and idempotency keys.
result<> check_label(std::string_view what, std::string_view label);

struct book_name {
  std::string book;
  std::string color;
};

/// Reads `name` or `name@color`.
result<book_name> parse_book(std::string_view text, std::string_view what = "book");
result<seqnum> parse_seqnum(std::string_view text);
/// Reads `250ms`, `30s`, `5m`, `12h` or `7d`, and `0`.
result<duration> parse_duration(std::string_view text);
/// In the largest unit that leaves a whole number.
std::string format_duration(duration span);
/// Reads `4096`, `64KiB`, `128MiB`, `10GiB` or `1TiB`.
result<std::uint64_t> parse_bytes(std::string_view text);
/// RFC 3339 in UTC, with microseconds.
std::string format_time(log_time time);
result<log_time> parse_time(std::string_view text);

}  // namespace quipu
