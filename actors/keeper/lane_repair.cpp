#include "actors/keeper/lane_repair.hpp"

namespace quipu {
namespace {

constexpr std::uint32_t page_batches = 256;

}  // namespace

void lane_repair::receive(const envelope& mail) {
  if (pass_) {
    pass_->query.receive(mail);
  }
}

std::optional<lane> lane_repair::step(const color_duties& duties, const holdings& held,
                                      outbox& out) {
  if (courier_.idle() && !pass_) {
    begin_pass(duties, held, out);
  }
  if (!courier_.idle() || !pass_) {
    return std::nullopt;
  }
  const lane repaired = pass_->repaired;
  // Repair leaves the reserve to trims and votes.
  if (!pass_->remaining || journal_.space().value_or(journal_space{.low = true}).low ||
      std::ranges::count(duties.wanted, repaired) == 0) {
    pass_.reset();
    retry& next = retries_[repaired];
    next.wait = longer_wait(next.wait);
    next.time = out.now + next.wait;
    out.wake_at(out.now);
    return repaired;
  }
  if (const auto page = pass_->query.poll(*pass_->remaining, duties, out)) {
    fetch_missing(*page);
    out.wake_at(out.now);
  }
  return std::nullopt;
}

void lane_repair::begin_pass(const color_duties& duties, const holdings& held, outbox& out) {
  std::erase_if(retries_, [&](const auto& each) { return !held.lacks(each.first); });
  std::optional<std::pair<instant, lane>> earliest;
  for (const lane& wanted : duties.wanted) {
    if (held.lacks(wanted)) {
      const std::pair candidate{retries_[wanted].time, wanted};
      earliest = std::min(earliest.value_or(candidate), candidate);
    }
  }
  if (earliest && !courier_.sources().empty() && has_come(earliest->first, out)) {
    pass_.emplace(pass{earliest->second, {ids_, page_batches}, key_range::of(earliest->second)});
  }
}

void lane_repair::fetch_missing(const manifest_page& page) {
  std::vector<wanted_frame> missing;
  for (const auto& batch : page.batches) {
    const auto stored = journal_.list({batch.key, batch.key}, 1);
    if (stored && (stored->empty() || !is_complete(stored->front(), batch))) {
      missing.push_back({.batch = batch, .thinned_will_do = true});
    }
  }
  courier_.fetch(missing);
  if (page.range.last == pass_->remaining->last) {
    pass_->remaining.reset();
  } else {
    pass_->remaining->first = after(page.range.last);
  }
}

}  // namespace quipu
