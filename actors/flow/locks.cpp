#include "actors/flow/locks.hpp"

#include <fmt/format.h>

namespace quipu::flow {
namespace {

/// The length keeps one lock's queue from lying inside another's.
std::string queue_prefix(const std::string& lock) {
  return fmt::format("l/{}:{}/", lock.size(), lock);
}

}  // namespace

void locks::recover(const std::string& key, const claim_row& found) {
  claims_[{found.owner, found.lock, found.run}] = key;
}

auto locks::owned(const std::string& first, const std::string& end) const
    -> std::ranges::subrange<claims::const_iterator> {
  return {claims_.lower_bound({first, "", ""}), claims_.lower_bound({end, "", ""})};
}

auto locks::shared(const std::string& owner, const std::string& lock) const
    -> std::ranges::subrange<claims::const_iterator> {
  return {claims_.lower_bound({owner, lock, ""}), claims_.lower_bound({owner, lock + '\0', ""})};
}

const claim_row* locks::holder(const std::string& lock) const {
  const auto queue = table_.scan(queue_prefix(lock));
  return queue.empty() ? nullptr : std::get_if<claim_row>(&queue.front().second);
}

bool locks::is_oldest(const claim_row& wanted) const {
  return std::ranges::all_of(table_.scan(queue_prefix(wanted.lock)), [&](const auto& each) {
    const auto* ahead = std::get_if<claim_row>(&each.second);
    return ahead == nullptr || wanted.age < ahead->age;
  });
}

auto locks::claim(const claim_row& wanted, bool only_if_oldest) -> verdict {
  if (const claim_row* first = holder(wanted.lock);
      first != nullptr && first->owner == wanted.owner) {
    return verdict::held;
  }
  if (claims_.contains({wanted.owner, wanted.lock, wanted.run})) {
    return verdict::waiting;
  }
  const std::string run_key = wanted.owner.substr(0, wanted.owner.find('-'));
  if (std::cmp_greater_equal(std::ranges::distance(owned(run_key + '-', run_key + '.')),
                             most_claims)) {
    return verdict::too_many;
  }
  if (only_if_oldest && shared(wanted.owner, wanted.lock).empty() && !is_oldest(wanted)) {
    return verdict::must_die;
  }
  const bool is_free = holder(wanted.lock) == nullptr;
  const std::string key = queue_prefix(wanted.lock) + tenure_.next_serial();
  table_.put(key, wanted);
  claims_[{wanted.owner, wanted.lock, wanted.run}] = key;
  return is_free ? verdict::held : verdict::waiting;
}

void locks::release(const std::string& owner) {
  release(owned(owner, owner + '\0'));
}

void locks::release_run(const std::string& run_key) {
  release(owned(run_key + '-', run_key + '.'));
}

void locks::release(std::ranges::subrange<claims::const_iterator> released) {
  std::set<std::string> freed;
  for (const auto& [who, key] : released) {
    const auto& [owner, lock, run] = who;
    if (const claim_row* first = holder(lock); first != nullptr && first->owner == owner) {
      freed.insert(lock);
    }
    table_.erase(key);
    schedule_.nudge(run, tenure_.now());
  }
  claims_.erase(released.begin(), released.end());
  for (const std::string& lock : freed) {
    if (const claim_row* next = holder(lock)) {
      for (const auto& [who, key] : shared(next->owner, lock)) {
        schedule_.nudge(std::get<2>(who), tenure_.now());
      }
    }
  }
}

}  // namespace quipu::flow
