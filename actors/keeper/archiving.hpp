#pragma once

#include "actors/metrics.hpp"
#include "actors/role.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Drives the journal's archive, if it has one, and tells the operator how that goes.
class archiving {
public:
  archiving(journal& frames, metrics& counters);

  /// Says whether it did anything.
  bool step(outbox& out);
  /// Null without an archive.
  boost::json::value inspect() const;

private:
  void note_failure(const error& why, outbox& out);
  void measure();

  journal& journal_;
  prometheus::Gauge& bytes_;
  prometheus::Gauge& segments_;
  prometheus::Counter& failures_;
  std::optional<archive_usage> usage_;
  /// Why the last attempt failed, unless a segment has moved since, or nothing is left to do.
  std::optional<error> failure_;
  instant resume_at_{};
  instant warn_at_{};
  duration wait_{};
};

}  // namespace quipu
