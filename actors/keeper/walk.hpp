#pragma once

#include <map>

#include "actors/keeper/manifest_query.hpp"
#include "actors/keeper/walk_budget.hpp"
#include "storage/journal.hpp"

namespace quipu {

/// Includes both ends.
struct term_range {
  term_id first{0};
  term_id last = max_term;
};

struct walk_findings {
  /// For each lane with live records, whether this node has them all.
  std::map<lane, bool> lanes;
  /// Later terms were not wholly in the manifest, so `lanes` may be wrong about them.
  term_id indexed_term = max_term;
  /// Something had to be left, because the manifest was behind the floor or a write failed.
  bool unfinished = false;
  /// How many frames and rows of the manifest another walk would meet.
  std::size_t items = 0;
};

/// One pass over some terms of a color, comparing the manifest with the journal. It drops what is
/// dead, thins what is mostly dead, and notes what is missing.
class walk {
public:
  walk(journal& frames, request_ids& ids, color_id color, const term_range& terms);

  void receive(const envelope& mail) { query_.receive(mail); }
  /// Does a bounded share of the work, if it is not waiting for an index.
  result<> step(const color_duties& duties, walk_budget& budget, outbox& out);

  bool done() const { return done_; }
  const term_range& terms() const { return terms_; }
  const walk_findings& findings() const { return findings_; }

private:
  /// What one step has decided.
  struct changes {
    std::vector<frame_key> dead;
    std::vector<frame> thinned;
    std::size_t read_bytes = 0;
  };

  /// Returns the last key that it dealt with.
  frame_key compare(const std::vector<listed_frame>& stored, const color_duties& duties,
                    changes& decided);
  void judge(const listed_frame& stored, const color_duties& duties, changes& decided);
  void thin(const live_batch& batch, changes& decided);
  /// The rows of the page that are left, up to `end` if there is one, have no frame here.
  void note_missing_before(const std::optional<frame_key>& end);
  void note(const live_batch& batch, bool held);
  result<> apply(const changes& decided, outbox& out);

  journal& journal_;
  term_range terms_;
  manifest_query query_;
  key_range remaining_;
  std::optional<manifest_page> page_;
  std::size_t next_row_ = 0;
  walk_findings findings_;
  bool done_ = false;
};

}  // namespace quipu
