#pragma once

#include <array>

#include "actors/keeper/walk.hpp"

namespace quipu {

/// Why some terms are to be walked.
enum class walk_cause : std::uint8_t {
  /// An index has completed them.
  indexed,
  /// Frames of theirs were damaged, mended or fetched.
  changed,
  /// Records have died.
  deaths,
  /// The floor has risen through them.
  floor,
  /// An earlier walk failed, or had to leave something.
  retry,
};

/// Decides when a color is walked. Each cause waits in proportion to the size of its last walk, so
/// walking takes a bounded share of a core, and garbage a bounded share of the disk.
class walk_schedule {
public:
  struct due_walk {
    walk_cause cause;
    term_range terms;
  };

  void request(walk_cause cause, const term_range& terms);
  /// If no walk is due yet, the actor will be woken when one is.
  std::optional<due_walk> take_due(outbox& out);
  void finished(walk_cause cause, std::size_t items, instant now);
  /// Asks for the terms again, after a wait that grows while walks keep falling short.
  void retry(const term_range& terms, instant now);

private:
  struct pending {
    std::optional<term_range> terms;
    instant not_before;
  };

  std::array<pending, raw(walk_cause::retry) + 1> causes_;
  duration retry_wait_{};
};

}  // namespace quipu
