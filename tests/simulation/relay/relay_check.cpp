#include "tests/simulation/relay/relay_check.hpp"

#include <algorithm>

#include "tests/simulation/world/violation.hpp"

namespace quipu::simulation {
namespace {

/// By an append's index, then by a record's place in it.
using sightings = std::map<std::size_t, std::map<std::size_t, seqnum>>;

sightings check_once(const std::vector<spanning_append>& appends, const color_contents& held) {
  sightings seen;
  for (const auto& [color, records] : held) {
    for (const held_record& each : records) {
      demand(appends.at(each.append).colors.at(each.place) == color, promise::durable,
             "a record of append {} is in the wrong color", each.append);
      demand(seen[each.append].emplace(each.place, each.seq).second, promise::once_in_order,
             "a record of append {} is there twice", each.append);
    }
  }
  return seen;
}

void check_whole(std::size_t index, const spanning_append& append,
                 const std::map<std::size_t, seqnum>& seen, const color_contents& held) {
  const std::size_t due =
      std::ranges::count_if(append.colors, [&](auto& color) { return held.contains(color); });
  demand(seen.empty() || seen.size() == due, promise::durable, "only some of append {} is there",
         index);
  bool may_be_there = false;
  for (const result<receipt>& outcome : append.outcomes) {
    may_be_there |= outcome || outcome.error().code == error_code::outcome_unknown;
    const auto is_as_told = [&](auto& each) { return outcome->seqs.at(each.first) == each.second; };
    demand(!outcome || (seen.size() == due && std::ranges::all_of(seen, is_as_told)),
           promise::durable, "append {} is not where its receipt says", index);
  }
  demand(may_be_there || seen.empty(), promise::once_in_order,
         "append {} was refused, yet is there", index);
}

void check_order(const std::vector<spanning_append>& appends, const color_contents& held) {
  std::set<std::pair<std::size_t, std::size_t>> precedes;
  for (const auto& [color, records] : held) {
    for (auto later = records.begin(); later != records.end(); ++later) {
      for (auto earlier = records.begin(); earlier != later; ++earlier) {
        precedes.emplace(earlier->append, later->append);
      }
    }
  }
  for (const auto& [first, second] : precedes) {
    const spanning_append& one = appends[first];
    const spanning_append& other = appends[second];
    const bool share_broker = one.brokers.size() == 1 && one.brokers == other.brokers;
    demand(first == second || !share_broker || !precedes.contains({second, first}),
           promise::once_in_order, "appends {} and {} are in both orders", first, second);
    const bool were_acknowledged = one.outcomes.front() && other.outcomes.front();
    demand(one.writer != other.writer || !were_acknowledged || first <= second,
           promise::once_in_order, "append {} overtook its writer's append {}", first, second);
  }
}

}  // namespace

void check_relayed(const std::vector<spanning_append>& appends, const color_contents& held) {
  sightings seen = check_once(appends, held);
  for (std::size_t index = 0; index < appends.size(); ++index) {
    check_whole(index, appends[index], seen[index], held);
  }
  check_order(appends, held);
}

}  // namespace quipu::simulation
