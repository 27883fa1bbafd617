#include "messages/error.hpp"

#include <array>

namespace quipu {

std::string_view name_of(error_code code) {
  static constexpr std::array<std::string_view, 15> names{
      "unknown",         "invalid",         "absent",     "trimmed",    "condition_failed",
      "deadline_passed", "too_large",       "key_reused", "overloaded", "unavailable",
      "no_space",        "outcome_unknown", "refused",    "damaged",    "io_failed"};
  return raw(code) < names.size() ? names[raw(code)] : names.front();
}

}  // namespace quipu
