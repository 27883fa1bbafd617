#pragma once

#include <deque>
#include <set>
#include <variant>

#include "actors/engine/found_records.hpp"
#include "actors/engine/tail_check.hpp"

namespace quipu {

/// The pages on their way to one client. They are sent together, and against the client's credit,
/// so one that stops reading holds up only itself.
class page_stream {
public:
  struct records {
    found_records found;
    std::optional<seqnum> next;
  };

  /// A message is a Page of books, of tags or of an outcome; a buffer is auxiliary data.
  using contents = std::variant<records, error, buffer, message>;

  void add(std::uint64_t query, contents page);
  void flush(const address& client, seqnum position, outbox& out);
  void repay(std::size_t bytes) { owed_bytes_ -= std::min(owed_bytes_, bytes); }

  bool has_credit() const;

  /// Reads that wait for credit.
  std::deque<read_id> blocked;
  /// Reads that have no page yet.
  std::set<read_id> open;

private:
  struct page {
    std::uint64_t query = 0;
    contents body;
    std::size_t bytes = 0;
  };

  std::vector<page> pages_;
  std::size_t unsent_bytes_ = 0;
  std::size_t owed_bytes_ = 0;
};

}  // namespace quipu
