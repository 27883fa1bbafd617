#pragma once

#include <deque>
#include <map>

#include "actors/index/log_index.hpp"

namespace quipu {

struct outcome {
  wire::Verdict verdict = wire::Verdict::ACCEPTED;
  std::uint16_t guard = 0;
  seqnum seq{};
  log_time time{};
};

void write(wire::Outcome::Builder to, const outcome& from);

/// One batch on its way through the judge.
struct hearing {
  message batch;
  /// Of the cut that ordered it.
  log_time time;
  /// One for each entry that has been judged.
  std::vector<outcome> outcomes;
  std::size_t records_accepted = 0;

  // The next entry, and its first record within the submission and within the batch.
  std::uint32_t submission = 0;
  std::uint32_t entry = 0;
  std::uint32_t record = 0;
  std::uint32_t index = 0;
};

/// Accepts or voids each entry at its place in the order, from logged state alone, so that every
/// index reaches the same verdict.
class judge {
public:
  explicit judge(log_index& index) : index_{index} {}

  /// Asks the index for what judging the batch will need, well before its turn.
  void prepare(wire::Batch::Reader batch);
  /// Judges entries, giving them the seqnums after `at`. False if one has to wait for a load.
  bool proceed(hearing& batch, mark& at);
  /// Moves the writers' state into the index, for a checkpoint.
  void save_writers();

private:
  struct writer_state {
    /// The counter of the first outcome. The next entry's follows the last one's.
    std::uint64_t first = 0;
    std::deque<outcome> outcomes;
    log_time expiry;
  };

  /// What an entry's fate depends on, besides its writer.
  struct evidence {
    /// The row of its idempotency key, or empty.
    std::string_view earlier;
    /// The first guard that fails.
    std::optional<outcome> objection;
    /// For a trim or a deletion: the last record that it drops, if there is any.
    seqnum drops{};
  };

  /// Nothing if it needs a load; null if the writer is unknown.
  std::optional<writer_state*> find_writer(writer_id id, log_time now);
  std::optional<evidence> gather(wire::Entry::Reader entry, log_time now);
  std::optional<seqnum> last_record(std::string_view book, std::string_view tag, seqnum through);
  std::optional<seqnum> last_dropped(wire::Entry::Reader entry);

  bool judge_submission(hearing& batch, wire::Submission::Reader submission, mark& at);
  std::optional<outcome> judge_entry(hearing& batch, wire::Submission::Reader submission,
                                     run place);
  void apply(hearing& batch, wire::Submission::Reader submission, run place, seqnum drops);
  void set_retention(wire::Retention::Reader retention, seqnum seq);

  log_index& index_;
  /// The writers that have been active since the last checkpoint.
  std::map<writer_id, writer_state> writers_;
};

}  // namespace quipu
