#pragma once

#include <string>
#include <string_view>

#include "messages/error.hpp"

// Exact arithmetic on numbers as JSON spells them.

namespace quipu {

inline constexpr std::size_t most_sum_digits = 1000;

bool are_equal_numbers(std::string_view one, std::string_view other);
/// Has no exponent, and as many decimal places as the term with more. Fails with `refused` if a
/// term would take more than `most_sum_digits` that way.
result<std::string> sum_of_numbers(std::string_view one, std::string_view other);

}  // namespace quipu
