#include "clients/cli/option_values.hpp"

#include <charconv>

#include <fmt/format.h>

#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

template <class Number>
result<Number> parse_between(std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem == std::errc{} && end == text.end() && value >= least && value <= most) {
    return value;
  }
  return fail(error_code::invalid,
              fmt::format("{} is not a number from {} to {}", in_quotes(text), least, most));
}

}  // namespace

result<std::uint64_t> number_between::operator()(std::string_view text) const {
  return parse_between(text, least, most);
}

result<std::uint64_t> parse_record_size(std::string_view text) {
  auto size = parse_bytes(text);
  if (size && *size > limits::record_bytes) {
    return fail(error_code::invalid, "a record holds up to 1MiB");
  }
  return size;
}

result<duration> parse_timeout(std::string_view text) {
  auto timeout = parse_duration(text);
  if (timeout && (*timeout == duration::zero() || *timeout > std::chrono::days{365})) {
    return fail(error_code::invalid, "use a duration above 0 and up to 365d");
  }
  return timeout;
}

result<duration> parse_seconds(std::string_view text) {
  return parse_between(text, 0.001, 1e6).map([](double seconds) {
    return std::chrono::round<duration>(std::chrono::duration<double>{seconds});
  });
}

result<consistency> parse_level(std::string_view text) {
  if (text == "latest") {
    return latest{};
  }
  if (text == "stale") {
    return stale{};
  }
  if (text == "ticket") {
    return ticket{};
  }
  return fail(error_code::invalid,
              in_quotes(text) + " is not a level: use latest, ticket or stale");
}

result<consistency> parse_consistency(std::string_view text) {
  if (text == "latest" || text == "stale") {
    return parse_level(text);
  }
  if (auto bound = ticket::parse(text)) {
    return std::move(*bound);
  }
  return fail(error_code::invalid,
              in_quotes(text) + " is not a level: use latest, stale or the text of a Ticket");
}

}  // namespace quipu
