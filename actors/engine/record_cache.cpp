#include "actors/engine/record_cache.hpp"

namespace quipu {
namespace {

constexpr std::size_t runs_ahead = 128;
constexpr std::size_t fetches_ahead = 4;

}  // namespace

void record_cache::put(const message& batch) {
  const auto stored = batch.as<wire::Batch>();
  if (stored.getForm() != wire::Batch::Form::HEAD) {
    batches_.put(key_of(batch), batch_records{batch},
                 batch.size() + stored.getSubmissions().size() * 80);
  }
}

auto record_cache::gather(std::span<const run>& runs, bool reverse, found_records& page)
    -> gathered {
  for (; !runs.empty() && !page.full(); runs = runs.subspan(1)) {
    const batch_records* batch = batches_.find(runs.front().batch_in(color_));
    if (batch == nullptr) {
      return gathered::not_cached;
    }
    if (!page.add(runs.front(), reverse, *batch)) {
      return gathered::thinned_out;
    }
  }
  return gathered::all;
}

// Neighbouring batches are fetched together. A fetch may stop short, so each starts at the one that
// is needed first, and in reverse that leaves them one at a time.
void record_cache::fetch_ahead(std::span<const run> runs, outbox& out) {
  std::vector<std::pair<frame_key, std::uint32_t>> fetches;
  for (const run& each : runs.first(std::min(runs.size(), runs_ahead))) {
    const frame_key key = each.batch_in(color_);
    const auto extends = [&](const auto& fetch) {
      return fetch.first.lane == key.lane && key.number - fetch.first.number <= fetch.second;
    };
    if (batches_.find(key) != nullptr) {
      continue;
    }
    if (const auto fetch = std::ranges::find_if(fetches, extends); fetch != fetches.end()) {
      fetch->second = std::max(fetch->second, key.number - fetch->first.number + 1);
    } else if (fetches.size() < fetches_ahead) {
      fetches.emplace_back(key, 1);
    }
  }
  for (const auto& [first, count] : fetches) {
    fetcher_.fetch(first, count, false, out);
  }
  metrics_.record_cache_misses.Increment();
}

}  // namespace quipu
