#include "messages/json/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include <fmt/format.h>

namespace quipu {
namespace {

/// `digits` times ten to the `exponent`. The digits have no leading zero, so 0 has none at all.
struct decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;

  bool operator==(const decimal&) const = default;
};

template <class Integer>
std::optional<Integer> integer_from(std::string_view text) {
  Integer value = 0;
  const auto [end, why] = std::from_chars(text.begin(), text.end(), value);
  return why == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

void drop_leading_zeros(std::string& digits) {
  digits.erase(0, digits.find_first_not_of('0'));
}

/// Nothing if the exponent is beyond 32 bits.
std::optional<decimal> decimal_from(std::string_view text) {
  decimal number{.negative = text.starts_with('-')};
  text.remove_prefix(number.negative ? 1 : 0);
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const auto power =
        integer_from<std::int32_t>(text.substr(mark + (text[mark + 1] == '+' ? 2 : 1)));
    if (!power) {
      return std::nullopt;
    }
    number.exponent = *power;
    text = text.substr(0, mark);
  }
  number.digits = text;
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    number.digits.erase(point, 1);
    number.exponent -= std::ssize(text.substr(point + 1));
  }
  drop_leading_zeros(number.digits);
  return number;
}

decimal in_lowest_terms(decimal number) {
  const std::size_t kept = number.digits.find_last_not_of('0') + 1;
  number.exponent += static_cast<std::int64_t>(number.digits.size() - kept);
  number.digits.resize(kept);
  return kept == 0 ? decimal{} : number;
}

std::int64_t digits_before_point(const decimal& number) {
  return std::max<std::int64_t>(std::ssize(number.digits) + number.exponent, 1);
}

/// `width` digits, of which `places` follow the point.
std::string padded(const decimal& number, std::int64_t places, std::int64_t width) {
  const std::string digits = number.digits + std::string(number.exponent + places, '0');
  return std::string(width - std::ssize(digits), '0') + digits;
}

/// Adds `sign` times `term` to `total`, which is as wide, no smaller, and has room for a carry.
void add_digits(std::string& total, const std::string& term, int sign) {
  int carry = 0;
  for (std::size_t at = total.size(); at-- > 0;) {
    const int digit = total[at] - '0' + sign * (term[at] - '0') + carry;
    carry = digit < 0 ? -1 : digit / 10;
    total[at] = static_cast<char>('0' + digit - 10 * carry);
  }
}

std::string spelled_sum(bool negative, std::string digits, std::size_t places) {
  const std::size_t first = digits.find_first_not_of('0');
  digits.erase(0, std::min(first, digits.size() - places - 1));
  if (places > 0) {
    digits.insert(digits.size() - places, 1, '.');
  }
  return negative && first != std::string::npos ? "-" + digits : digits;
}

std::optional<std::string> long_sum(const decimal& one, const decimal& other) {
  const std::int64_t places = -std::min({one.exponent, other.exponent, std::int64_t{0}});
  const std::int64_t width =
      std::max(digits_before_point(one), digits_before_point(other)) + places;
  if (width > static_cast<std::int64_t>(most_sum_digits)) {
    return std::nullopt;
  }
  std::string total = padded(one, places, width + 1);
  std::string term = padded(other, places, width + 1);
  const bool negative = total < term ? other.negative : one.negative;
  if (total < term) {
    total.swap(term);
  }
  add_digits(total, term, one.negative == other.negative ? 1 : -1);
  return spelled_sum(negative, std::move(total), places);
}

}  // namespace

bool are_equal_numbers(std::string_view one, std::string_view other) {
  const auto left = decimal_from(one);
  const auto right = decimal_from(other);
  return left && right ? in_lowest_terms(*left) == in_lowest_terms(*right) : one == other;
}

result<std::string> sum_of_numbers(std::string_view one, std::string_view other) {
  const auto small = integer_from<std::int32_t>(one);
  const auto other_small = integer_from<std::int32_t>(other);
  if (small && other_small) {
    return std::to_string(std::int64_t{*small} + *other_small);
  }
  const auto left = decimal_from(one);
  const auto right = decimal_from(other);
  if (auto sum = left && right ? long_sum(*left, *right) : std::nullopt) {
    return std::move(*sum);
  }
  return fail(error_code::refused,
              fmt::format("an exact sum would take more than {} digits", most_sum_digits));
}

}  // namespace quipu
