#pragma once

#include "actors/keeper/duties.hpp"
#include "actors/keeper/pacing.hpp"
#include "actors/keeper/thinning.hpp"

namespace quipu {

struct manifest_page {
  quipu::mark mark;
  /// In order, and within `range`.
  std::vector<live_batch> batches;
  /// The front of the range that was asked about.
  key_range range;
  /// The last term of which the answering index is known to have everything.
  term_id indexed_term{};
};

/// Asks a color's indexes for one page of the manifest, each in turn, until one of them answers.
class manifest_query {
public:
  manifest_query(request_ids& ids, std::uint32_t page_batches)
      : ids_{ids}, page_batches_{page_batches} {}

  /// The page that starts the range, once it has come. Call again, with the same range, until then.
  std::optional<manifest_page> poll(const key_range& range, const color_duties& duties,
                                    outbox& out);
  void receive(const envelope& mail);

private:
  struct request {
    std::uint64_t id = 0;
    node_id index{};
    instant deadline;
    /// What the supervisor had promised of this index when it was asked.
    term_id promised_term{};
    std::optional<message> answer;
  };

  void ask(const frame_key& from, const color_duties& duties, outbox& out);

  request_ids& ids_;
  std::uint32_t page_batches_;
  std::optional<request> request_;
  /// Counts the requests that went unanswered, and so picks the index to ask.
  std::size_t misses_ = 0;
};

}  // namespace quipu
