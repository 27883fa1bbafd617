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
  /// It is an earlier entry's, which had the same idempotency key.
  bool repeated = false;
};

void write(wire::Outcome::Builder to, const outcome& from);

/// What a request is told if the row of its idempotency key is `row`. Nothing if the key is
/// unspent.
std::optional<outcome> repeat_of(std::string_view row, std::uint64_t fingerprint, log_time now);

/// One batch on its way through the judge.
struct hearing {
  message batch;
  /// Of the cut that ordered it.
  log_time time;
  /// One for each entry that has been judged.
  std::vector<outcome> outcomes;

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
  /// How many records have been accepted since the last call.
  std::size_t take_records_added() { return std::exchange(records_added_, 0); }

private:
  struct writer_state {
    /// The counter of the first outcome. The next entry's follows the last one's.
    std::uint64_t first = 0;
    std::deque<outcome> outcomes;
    log_time expiry;

    void forget_below(std::uint64_t seen);
    /// Nothing if the counter is the next one, and so has yet to be judged.
    std::optional<outcome> recall(std::uint64_t counter) const;
  };

  struct placed_entry {
    wire::Entry::Reader entry;
    /// Its submission's. The entry's own start at `first_record`.
    capnp::List<wire::Record>::Reader records;
    std::uint32_t first_record = 0;
    /// Of its first record.
    run place;
  };

  /// What an entry's fate depends on, besides its writer.
  struct evidence {
    /// If its idempotency key is spent.
    std::optional<outcome> repeat;
    /// The first guard that fails.
    std::optional<outcome> objection;
    /// For each trim, or a deletion: the last record that it drops, if there is any.
    std::vector<seqnum> drops;
  };

  /// Nothing if it needs a load; null if the writer is unknown.
  std::optional<writer_state*> find_writer(writer_id id, log_time now);
  std::optional<evidence> gather(wire::Entry::Reader entry, log_time now);
  bool gather_drops(wire::Entry::Reader entry, std::vector<seqnum>& drops);
  std::optional<seqnum> last_dropped(wire::Trim::Reader trim);
  std::optional<seqnum> last_written(std::string_view book);

  bool judge_submission(hearing& batch, wire::Submission::Reader submission, mark& at);
  std::optional<outcome> judge_entry(const placed_entry& placed);
  void add_records(const placed_entry& placed);
  void apply(const placed_entry& placed, const std::vector<seqnum>& drops);
  void delete_book(std::string_view book, seqnum last);
  void set_retention(wire::Retention::Reader retention, seqnum seq);

  log_index& index_;
  /// The writers that have been active since the last checkpoint.
  std::map<writer_id, writer_state> writers_;
  std::size_t records_added_ = 0;
};

}  // namespace quipu
