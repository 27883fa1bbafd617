#pragma once

#include "actors/index/judge.hpp"
#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "actors/tuning.hpp"

namespace quipu {

/// Decides when an engine's index is handed to the tables, which bounds both its memory and what a
/// restart has to replay.
class checkpointer {
public:
  checkpointer(wire::Stored::Reader stored, const tuning& tuned, metrics& meters)
      : tuned_{tuned}, metrics_{meters} {
    on(stored);
    handed_ = saved_;
  }

  void on(wire::Stored::Reader stored);
  void note_applied(std::size_t batch_bytes) { unsaved_bytes_ += batch_bytes + frame_cost_bytes; }
  /// To be called between cuts. True if the tables have, or are about to have, all that is applied.
  bool save_if_due(const mark& at, bool wanted, log_index& index, judge& judging, outbox& out);
  /// The tables are so far behind that applying more has to wait.
  bool overdue(const log_index& index) const { return saving() && is_over(index, 2); }

  bool has_unsaved(const mark& at) const { return at.position() != handed_.position(); }
  const mark& saved() const { return saved_; }
  std::uint64_t deaths() const { return deaths_; }
  bool retains() const { return retains_; }

private:
  /// Replaying a frame costs as much as reading this many bytes.
  static constexpr std::size_t frame_cost_bytes = 32_KiB;

  bool saving() const { return saved_.position() != handed_.position(); }
  bool is_over(const log_index& index, std::size_t times) const;

  const tuning& tuned_;
  metrics& metrics_;
  mark saved_;
  mark handed_;
  std::size_t unsaved_bytes_ = 0;
  std::optional<instant> unsaved_since_;
  std::uint64_t deaths_ = 0;
  bool retains_ = false;
};

}  // namespace quipu
