#pragma once

#include <deque>

#include "messages/logbook.hpp"
#include "tests/simulation/checks/ledger.hpp"

namespace quipu::simulation {

/// A value as it was at each position of the log.
template <class Value>
class timeline {
public:
  void set(seqnum from, Value value) { changes_[from] = std::move(value); }

  Value at(seqnum position) const {
    const auto later = changes_.upper_bound(position);
    return later == changes_.begin() ? Value{} : std::prev(later)->second;
  }

private:
  std::map<seqnum, Value> changes_;
};

/// What one color's committed log means, worked out in the plainest way and apart from the index.
/// It forgets nothing, so it can say what a read should have seen at any position.
class model {
public:
  struct judgement {
    wire::Verdict verdict = wire::Verdict::ACCEPTED;
    /// The entry's first seqnum; after a failed guard, the record that won.
    seqnum seq{};
    log_time time;
    /// Where the entry stands in the log.
    seqnum place{};
  };

  struct logged_entry {
    wire::Entry::Reader entry;
    std::vector<new_record> records;
    seqnum first{};
    log_time time;
    const ledger::proposed_cut* cut = nullptr;
    bool applied = false;
  };

  struct policy {
    seqnum seq{};
    duration max_age{};
    std::uint64_t max_bytes = 0;
  };

  /// Records that retention took.
  struct expiry {
    std::string book;
    seqnum through{};
    policy under;
    const logged_entry* by = nullptr;
  };

  model(const ledger& wire, color_id color);

  /// Void ones and repeats too, by their last seqnum.
  const std::map<seqnum, logged_entry>& entries() const { return entries_; }
  /// Of the entries that start with this record, but for those that their writer repeated.
  const std::vector<judgement>& judgements_of(record_id first) const;
  const std::vector<expiry>& expiries() const { return expiries_; }
  /// How many entries were not their writer's next.
  std::size_t repeats() const { return repeats_; }

  /// Every record that was ever accepted, in order.
  const std::vector<const record*>& records_of(const std::string& book,
                                               const std::string& tag) const;
  /// The last record that was trimmed from the book or the tag.
  seqnum trimmed(const std::string& book, const std::string& tag, seqnum position) const;
  /// A book that is listed only for its retention has no `last`.
  std::vector<book_info> books(seqnum position) const;

private:
  struct stream {
    std::vector<const record*> records;
    timeline<seqnum> trimmed;
    // Of whole books only.
    timeline<seqnum> last_since_deletion;
    timeline<policy> retention;
    timeline<seqnum> deleted;
  };

  struct writer {
    std::uint64_t next = 0;
    log_time expiry;
  };

  struct used_key {
    std::uint64_t fingerprint = 0;
    judgement first;
  };

  void follow(wire::Submission::Reader submission, const ledger::proposed_cut& cut);
  bool takes_turn(writer_id id, std::uint64_t counter, log_time now);
  judgement judge(logged_entry& logged);
  judgement judge_conditions(const logged_entry& logged) const;
  void apply(const logged_entry& logged);
  void apply_trim(wire::Trim::Reader asked, const logged_entry& logged);
  void add(const new_record& added, seqnum seq, log_time time);
  seqnum last_live(const std::string& book, const std::string& tag, seqnum below) const;
  const stream& stream_of(const std::string& book, const std::string& tag) const;

  seqnum position_{};
  std::map<seqnum, logged_entry> entries_;
  std::deque<record> records_;
  std::map<std::pair<std::string, std::string>, stream> streams_;
  std::map<writer_id, writer> writers_;
  std::map<std::string, used_key> keys_;
  std::map<record_id, std::vector<judgement>> judgements_;
  std::vector<expiry> expiries_;
  std::size_t repeats_ = 0;
};

}  // namespace quipu::simulation
