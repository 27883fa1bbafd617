#include "actors/keeper/walk.hpp"

#include "actors/disk/stored_frame.hpp"
#include "actors/keeper/dropping.hpp"

namespace quipu {
namespace {

constexpr std::uint32_t step_frames = 1024;
constexpr std::size_t step_read_bytes = 2_MiB;

}  // namespace

walk::walk(journal& frames, request_ids& ids, color_id color, const term_range& terms)
    : journal_{frames},
      terms_{terms},
      query_{ids, step_frames},
      remaining_{key_range::of(color, terms.first, terms.last)} {}

result<> walk::step(const color_duties& duties, walk_budget& budget, outbox& out) {
  if (!page_) {
    page_ = query_.poll(remaining_, duties, out);
    if (!page_) {
      return {};
    }
    next_row_ = 0;
    findings_.indexed_term = std::min(findings_.indexed_term, page_->indexed_term);
  }
  return journal_.list({remaining_.first, page_->range.last}, step_frames)
      .and_then([&](const std::vector<listed_frame>& stored) {
        changes decided;
        const std::size_t first_row = next_row_;
        const frame_key last = compare(stored, duties, decided);
        budget.spend({.items = std::max(stored.size(), next_row_ - first_row),
                      .read_bytes = decided.read_bytes,
                      .wrote = !decided.dead.empty() || !decided.thinned.empty()},
                     out.now);
        done_ = last == remaining_.last;
        remaining_.first = after(last);
        if (last == page_->range.last) {
          page_.reset();
        }
        out.wake_at(out.now);
        return apply(decided, out);
      });
}

frame_key walk::compare(const std::vector<listed_frame>& stored, const color_duties& duties,
                        changes& decided) {
  for (const auto& each : stored) {
    judge(each, duties, decided);
    if (decided.read_bytes >= step_read_bytes) {
      return each.key;
    }
  }
  if (stored.size() == step_frames) {
    return stored.back().key;
  }
  note_missing_before(std::nullopt);
  return page_->range.last;
}

void walk::judge(const listed_frame& stored, const color_duties& duties, changes& decided) {
  note_missing_before(stored.key);
  const bool is_cut = stored.key.lane.shard == metalog_shard;
  const bool below_floor = duties.below_floor(stored.key);
  const bool settled = below_floor && (is_cut || page_->mark.covers(stored.key));
  findings_.unfinished |= below_floor && !settled;
  if (next_row_ < page_->batches.size() && page_->batches[next_row_].key == stored.key) {
    const live_batch& batch = page_->batches[next_row_++];
    note(batch, is_complete(stored, batch));
    if (settled && !stored.damaged && is_mostly_dead(stored, batch)) {
      thin(batch, decided);
    }
  } else if (settled) {
    decided.dead.push_back(stored.key);
  } else {
    ++findings_.items;
  }
}

void walk::thin(const live_batch& batch, changes& decided) {
  if (auto bytes = journal_.read(batch.key)) {
    decided.read_bytes += bytes->size();
    const message copy = frame_in(batch.key.lane, std::move(*bytes));
    if (is_complete(copy, batch)) {
      decided.thinned.push_back(stored_frame(thinned(copy, batch)));
      return;
    }
  }
  findings_.lanes[batch.key.lane] = false;
}

void walk::note_missing_before(const std::optional<frame_key>& end) {
  const auto& rows = page_->batches;
  while (next_row_ < rows.size() && (!end || rows[next_row_].key < *end)) {
    note(rows[next_row_++], false);
  }
}

void walk::note(const live_batch& batch, bool held) {
  findings_.lanes.try_emplace(batch.key.lane, true).first->second &= held;
  ++findings_.items;
}

result<> walk::apply(const changes& decided, outbox& out) {
  if (auto dropped = drop_with_aux(journal_, decided.dead, out); !dropped) {
    return dropped;
  }
  // Thinning needs room, which on a full disk only the rest of the walk can make.
  findings_.unfinished |= !decided.thinned.empty() && !journal_.replace(decided.thinned);
  return {};
}

}  // namespace quipu
