#pragma once

#include "messages/store/records.hpp"
#include "messages/store/script.hpp"

// An idempotency key outlives a store's history, from which the answer to a repeat could be worked
// out. So the outcomes of keyed writes are kept in a book of their own, one for each color.

namespace quipu::stores {

inline constexpr std::string_view outcomes_book = "outcomes:store";
/// Marks, in a store's book, the keyed patches and deletions whose effects have yet to be kept.
inline constexpr std::string_view keyed_tag = "o";
/// A larger document, or larger results, are left out.
inline constexpr std::size_t outcome_bytes = 4_KiB;

/// Whether a replay has ended with what the record did, and not with a failure to find that out.
bool is_verdict(const error& why);

std::string effect_tag(seqnum seq);
new_record effect_record(seqnum seq, const result<view>& effect);
/// Gives the document that the record made, or fails as the record did, or with `trimmed`.
void recall_effect(session& log, seqnum seq, callback<std::string> done);

/// Adds the results to the entry that commits them, if they depend on a snapshot and fit.
void add_results(commit_parts& parts, const script& asked, const script_outcome& prepared);
/// Those of the entry at `seq`, or `trimmed`.
void recall_results(session& log, std::shared_ptr<const script> asked, seqnum seq,
                    callback<script_outcome> done);

}  // namespace quipu::stores
