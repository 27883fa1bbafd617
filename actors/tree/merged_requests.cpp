#include "actors/tree/merged_requests.hpp"

namespace quipu {

void merged_requests::add(const address& child, std::uint32_t count) {
  const auto known = std::ranges::find(shares_, child, &share::child);
  (known != shares_.end() ? *known : shares_.emplace_back(share{child})).count += count;
  count_ += count;
}

void merged_requests::split(std::uint32_t first, log_time time, outbox& out) {
  for (const share& each : shares_) {
    draft<wire::Cuts> part{0};
    part->setFirst(first);
    part->setCount(each.count);
    part->setTime(raw(time));
    out.send(each.child, part.done());
    first += each.count;
    time += duration{each.count};
  }
  shares_.clear();
  count_ = 0;
}

message ask_for_cuts(std::uint32_t count) {
  draft<wire::AskCuts> request{0};
  request->setCount(count);
  return request.done();
}

}  // namespace quipu
