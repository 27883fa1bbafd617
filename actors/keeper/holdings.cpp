#include "actors/keeper/holdings.hpp"

namespace quipu {

bool holdings::lacks(const lane& asked) const {
  const auto found = state_.lanes.find(asked);
  return found != state_.lanes.end() && !found->second;
}

std::size_t holdings::lacking_lanes() const {
  return std::ranges::count_if(state_.lanes, [](const auto& each) { return !each.second; });
}

void holdings::update(const term_range& terms, const std::map<lane, bool>& lanes) {
  touched_ = true;
  if (terms.first <= after(state_.through)) {
    state_.through = std::max(state_.through, terms.last);
  }
  const auto is_known = [&](const auto& each) {
    const term_id term = each.first.term;
    return terms.first <= term && term <= std::min(terms.last, state_.through);
  };
  std::erase_if(state_.lanes, is_known);
  std::ranges::copy_if(lanes, std::inserter(state_.lanes, state_.lanes.end()), is_known);
}

void holdings::set_damaged(std::span<const frame_key> damaged) {
  std::map<term_id, std::uint32_t> counts;
  const auto color_of = [](const frame_key& key) { return key.lane.color; };
  for (const auto& key : std::ranges::equal_range(damaged, color_, {}, color_of)) {
    ++counts[key.lane.term];
  }
  touched_ |= counts != damaged_;
  damaged_ = std::move(counts);
}

void holdings::report(outbox& out) {
  if (!std::exchange(touched_, false)) {
    return;
  }
  state_.damaged = 0;
  for (const auto& [term, count] : damaged_) {
    state_.damaged += term > state_.through ? count : 0;
  }
  if (state_ == reported_) {
    return;
  }
  reported_ = state_;
  draft<wire::Holdings> held{state_.lanes.size() * sizeof(capnp::word)};
  held->setColor(raw(color_));
  held->setThroughTerm(raw(state_.through));
  held->setDamaged(state_.damaged);
  auto rows = held->initLanes(state_.lanes.size());
  auto row = rows.begin();
  for (const auto& [where, whole] : state_.lanes) {
    row->setTerm(raw(where.term));
    row->setShard(raw(where.shard));
    row->setWhole(whole);
    ++row;
  }
  out.send(out.local(role_kind::supervisor), held.done());
}

}  // namespace quipu
