#include "cluster/term_tail.hpp"

namespace quipu {

void term_tail::add(wire::TermTail::Reader held, node_id node) {
  for (const auto cut : held.getCuts()) {
    if (loose_cut* added = add(cut, node)) {
      added->holders.insert(node);
    }
  }
  for (const auto cut : held.getTorn()) {
    add(cut, node);
  }
  // Whatever shows that a cut is committed is itself a later cut, whose time has been taken.
  note_committed(held.getCommitted(), {});
}

auto term_tail::add(wire::Cut::Reader cut, node_id source) -> loose_cut* {
  time_ = std::max(time_, log_time_at(cut.getTime()));
  if (cut.getNumber() <= committed_ || cut.getNumber() > end_.value_or(cut.getNumber())) {
    return nullptr;
  }
  loose_cut& known = loose_[cut.getNumber()];
  if (cut.hasProgress()) {
    known.frame = copy_of(cut);
    known.key = key_of(*known.frame);
  } else {
    known.key = {{color_id{cut.getColor()}, term_id{cut.getTerm()}, shard_id{cut.getShard()}},
                 cut.getBatch()};
  }
  if (std::ranges::count(known.sources, source) == 0) {
    known.sources.push_back(source);
  }
  return &known;
}

void term_tail::note_committed(std::uint32_t cut, log_time time) {
  committed_ = std::max(committed_, cut);
  time_ = std::max(time_, time);
  loose_.erase(loose_.begin(), loose_.upper_bound(committed_));
}

void term_tail::fix_end() {
  std::uint32_t last = committed_;
  while (loose_.contains(last + 1)) {
    ++last;
  }
  loose_.erase(loose_.upper_bound(last), loose_.end());
  end_ = last;
}

auto term_tail::find(const frame_key& key) -> loose_cut* {
  const auto found =
      std::ranges::find(loose_, key, [](const auto& each) { return each.second.key; });
  return found == loose_.end() ? nullptr : &found->second;
}

}  // namespace quipu
