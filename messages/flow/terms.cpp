#include "messages/flow/terms.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

template <class Word>
result<Word> parse_word(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    return fail(error_code::invalid,
                fmt::format("{} is not one of {}", in_quotes(text), fmt::join(names, ", ")));
  }
  return static_cast<Word>(found - names.begin());
}

}  // namespace

result<run_status> parse_status(std::string_view text) {
  return parse_word<run_status>(text, status_names);
}

result<operation_kind> parse_kind(std::string_view text) {
  return parse_word<operation_kind>(text, kind_names);
}

result<command_type> parse_command_type(std::string_view text) {
  return parse_word<command_type>(text, command_names);
}

fault fault_of(const error& why) {
  return {std::string{quipu::name_of(why.code)}, why.message};
}

std::string operation_key(std::string_view run_key, std::uint32_t position) {
  return fmt::format("{}-{}", run_key, position);
}

}  // namespace quipu::flow
