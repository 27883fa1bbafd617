#include "tests/simulation/queue/queue_history.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tests/simulation/world/violation.hpp"

namespace quipu::queues {
namespace {

using simulation::demand;
using simulation::promise;
using fate = queue_history::fate;
using lease_list = std::map<seqnum, queue_history::lease>;

void check_leases(const queue_history& seen, const lease_list& leases) {
  const queue_history::lease* last = nullptr;
  for (const auto& [seq, each] : leases) {
    const auto pushed = seen.pushes.find(each.data);
    demand(pushed != seen.pushes.end(), promise::durable, "{} was never pushed", each.data);
    demand(each.start >= each.pushed + pushed->second.delay, promise::clock_free, "{} came early",
           each.data);
    demand(seen.max_attempts == 0 || each.attempt <= seen.max_attempts, promise::bounded,
           "{} had too many attempts", each.data);
    if (last != nullptr) {
      demand(last->fate != fate::acked, promise::linearizable,
             "{} came back after it was acknowledged", each.data);
      demand(last->fate == fate::maybe_rejected || last->end <= each.start, promise::linearizable,
             "{} had two live leases", each.data);
      demand(last->attempt < each.attempt, promise::durable, "{} lost count of its attempts",
             each.data);
    }
    last = &each;
  }
}

void check_ids(const queue_history& seen) {
  std::set<std::string> delivered;
  for (const auto& [id, leases] : seen.leases) {
    const std::string& data = leases.begin()->second.data;
    demand(delivered.insert(data).second && seen.pushes.at(data).id.value_or(id) == id,
           promise::once_in_order, "{} has two ids", data);
  }
}

/// Of the first attempts of one key's messages. With one shard that would hold for all.
void check_order(const queue_history& seen) {
  std::map<std::string, seqnum> last_lease;
  for (const auto& [id, leases] : seen.leases) {
    const auto& [seq, first] = *leases.begin();
    const queue_history::push& pushed = seen.pushes.at(first.data);
    if (first.attempt == 1 && pushed.delay == duration::zero()) {
      demand(std::exchange(last_lease[pushed.key], seq) <= seq, promise::once_in_order,
             "{} was overtaken", first.data);
    }
  }
}

void check_ends(const queue_history& seen) {
  std::map<std::string, fate> fates;
  for (const auto& [id, leases] : seen.leases) {
    fates[leases.rbegin()->second.data] = leases.rbegin()->second.fate;
  }
  for (const auto& [data, pushed] : seen.pushes) {
    const auto deaths = std::ranges::count(seen.dead, data);
    const auto effects = std::ranges::count(seen.effects, data);
    const fate end = fates[data];
    demand(!pushed.id || deaths != 0 || end == fate::acked || end == fate::maybe_acked,
           promise::durable, "{} was lost", data);
    demand(deaths + (effects == 0 && end == fate::acked ? 1 : effects) <= 1, promise::once_in_order,
           "{} was finished twice", data);
  }
}

}  // namespace

std::string fault_in(const queue_history& seen) try {
  for (const auto& [id, leases] : seen.leases) {
    check_leases(seen, leases);
  }
  check_ids(seen);
  check_order(seen);
  check_ends(seen);
  return {};
} catch (const simulation::violation& found) {
  return found.what();
}

}  // namespace quipu::queues
