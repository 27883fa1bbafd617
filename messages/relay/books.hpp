#pragma once

#include <string>

#include <fmt/format.h>

#include "messages/library.hpp"
#include "messages/limits.hpp"

// The relay's books. Their names hold color ids, so that an entry which reaches a later color of
// the same name has no effect there.

namespace quipu::relay {

inline constexpr std::uint8_t stored_format = 1;
/// How long Manifests and Itineraries are kept, since a repeat of an idempotency key reads them.
inline constexpr duration outcome_lifetime = limits::key_lifetime + std::chrono::hours{1};

/// In a broker: Carried records, each with the `lane_tag` of its target.
inline std::string parts_book(color_id broker) {
  return library_book(library::relay, fmt::format("parts-{}", raw(broker)));
}

inline std::string lane_tag(color_id target) {
  return std::to_string(raw(target));
}

/// In a broker: empty until it closes. Every entry of parts is guarded on that.
inline std::string fence_book(color_id broker) {
  return library_book(library::relay, fmt::format("fence-{}", raw(broker)));
}

/// In a target: Manifest records.
inline std::string manifests_book(color_id broker, color_id target) {
  return library_book(library::relay, fmt::format("manifests-{}-{}", raw(broker), raw(target)));
}

/// In a target: Cursor records.
inline std::string cursors_book(color_id broker, color_id target) {
  return library_book(library::relay, fmt::format("cursors-{}-{}", raw(broker), raw(target)));
}

/// In a home color: the Itinerary records of keyed appends.
inline std::string choices_book() {
  return library_book(library::relay, "choices");
}

}  // namespace quipu::relay
