#include "clients/cli/record_input.hpp"

#include <utility>

#include <fmt/format.h>

#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
/// Room for all that is dropped from a line, and to see that what remains is too long.
constexpr std::size_t margin_bytes = 8;

}  // namespace

record_input::record_input(std::istream& input)
    : input_{input}, space_(limits::record_bytes + margin_bytes) {}

result<std::optional<std::string>> record_input::next_line() {
  input_.getline(space_.data(), std::ssize(space_));
  const bool terminated = input_.good();
  std::string_view line{space_.data(), static_cast<std::size_t>(input_.gcount())};
  if (std::exchange(at_start_, false) && line.starts_with(byte_order_mark)) {
    line.remove_prefix(byte_order_mark.size());
  }
  if (line.empty() && !input_.bad()) {
    return std::nullopt;
  }
  if (terminated) {
    line.remove_suffix(1);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  }
  return checked(line);
}

result<std::string> record_input::rest() {
  input_.read(space_.data(), std::ssize(space_));
  return checked({space_.data(), static_cast<std::size_t>(input_.gcount())});
}

result<std::string> record_input::checked(std::string_view bytes) const {
  if (input_.bad()) {
    return fail(error_code::io_failed, "cannot read the input");
  }
  if (bytes.size() > limits::record_bytes) {
    return fail(error_code::too_large,
                fmt::format("a record is over the limit of {} bytes", limits::record_bytes));
  }
  return std::string{bytes};
}

}  // namespace quipu
