#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <tl/expected.hpp>

#include "messages/ids.hpp"

namespace quipu {

/// The one catalogue of failures. The numbers travel between clients and gateways.
enum class error_code : std::uint8_t {
  invalid = 1,
  absent = 2,
  trimmed = 3,
  condition_failed = 4,
  deadline_passed = 5,
  too_large = 6,
  key_reused = 7,
  overloaded = 8,
  /// Nothing was written.
  unavailable = 9,
  /// The disks are full, and nothing was written.
  no_space = 10,
  /// The write may have taken effect, or may yet.
  outcome_unknown = 11,
  /// An operator's change that would put the promises at risk.
  refused = 12,
  /// Stored bytes do not match their checksum.
  damaged = 13,
  io_failed = 14,
};

/// The code as users see it, such as "outcome_unknown".
std::string_view name_of(error_code code);

struct error {
  error_code code = error_code::invalid;
  /// Names the cause and, where there is one, the mend.
  std::string message;
  /// With `condition_failed`: the record that won, or 0 if the stream has none.
  seqnum last{};
  /// With `condition_failed`: the place, among the entry's guards, of the first that failed.
  std::uint16_t guard = 0;

  bool operator==(const error&) const = default;
};

template <class T = void>
using result = tl::expected<T, error>;

inline tl::unexpected<error> fail(error why) {
  return tl::unexpected<error>{std::move(why)};
}

inline tl::unexpected<error> fail(error_code code, std::string message) {
  return fail(error{code, std::move(message)});
}

/// Checks an invariant, in every build. A broken one stops the actor; no input may break one.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) [[unlikely]] {
    throw std::logic_error{invariant};
  }
}

}  // namespace quipu
