#include "actors/flow/table.hpp"

namespace quipu::flow {
namespace {

constexpr std::size_t most_table_bytes = 96_MiB;
constexpr std::size_t pass_part_bytes = 128_KiB;
constexpr std::size_t least_tail_bytes = 256_KiB;

}  // namespace

auto table::scan(const std::string& prefix, std::string_view after) const
    -> std::ranges::subrange<rows::const_iterator> {
  std::string end = prefix;
  ++end.back();
  const auto last = rows_.lower_bound(end);
  if (after >= end) {
    return {last, last};
  }
  return {after < prefix ? rows_.lower_bound(prefix) : rows_.upper_bound(after), last};
}

bool table::assign(const std::string& key, row value) {
  const auto [place, is_new] = rows_.try_emplace(key);
  live_bytes_ -= is_new ? 0 : size_of(key, place->second);
  if (std::holds_alternative<std::monostate>(value)) {
    rows_.erase(place);
  } else {
    live_bytes_ += size_of(key, value);
    place->second = std::move(value);
  }
  return !is_new;
}

void table::put(const std::string& key, row value) {
  changed_bytes_ += size_of(key, value);
  // The key may be the row's own, which an erasure frees.
  const auto [change, is_first] = changed_.try_emplace(key);
  const bool existed = assign(change->first, std::move(value));
  change->second = is_first ? existed : change->second;
}

void table::erase_all(const std::string& prefix) {
  for (auto found = scan(prefix); !found.empty(); found = scan(prefix)) {
    erase(found.front().first);
  }
}

void table::replay(std::string_view record) {
  logged_bytes_ += record.size();
  for (row_change& each : rows_in(record)) {
    assign(each.key, std::move(each.value));
  }
}

std::vector<row_change> table::take_changes() {
  std::vector<row_change> changes;
  for (const auto& [key, is_logged] : std::exchange(changed_, {})) {
    const auto found = rows_.find(key);
    if (is_logged || found != rows_.end()) {
      const row_change& added =
          changes.emplace_back(key, found == rows_.end() ? row{} : found->second);
      logged_bytes_ += size_of(key, added.value);
    }
  }
  changed_bytes_ = 0;
  return changes;
}

std::optional<seqnum> table::add_pass(std::vector<row_change>& changes, seqnum written) {
  if (!pass_began_) {
    if (logged_bytes_ < 3 * live_bytes_ + least_tail_bytes) {
      return std::nullopt;
    }
    pass_began_ = after(written);
    passed_.clear();
    logged_bytes_ = live_bytes_;
  }
  auto next = rows_.upper_bound(passed_);
  for (std::size_t bytes = 0; next != rows_.end() && bytes < pass_part_bytes; ++next) {
    bytes += size_of(next->first, next->second);
    changes.push_back({next->first, next->second});
    passed_ = next->first;
  }
  return next == rows_.end() ? std::exchange(pass_began_, std::nullopt) : std::nullopt;
}

bool table::is_full() const {
  return live_bytes_ > most_table_bytes;
}

}  // namespace quipu::flow
