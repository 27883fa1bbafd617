#include "tests/simulation/checks/checker.hpp"
#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {
namespace {

// Retention knows the size of a run of records, not of each, so all of one cut count together.
bool is_due(const model::expiry& taken, const model& log) {
  const auto& records = log.records_of(taken.book, "");
  const log_time written =
      (*std::ranges::lower_bound(records, taken.through, {}, &record::seq))->time;
  std::uint64_t bytes = 0;
  for (const record* each : records) {
    bytes += each->time >= written && each->seq < taken.by->first ? each->data.size() : 0;
  }
  const bool too_old = written + taken.under.max_age <= taken.by->cut->true_time + most_clock_skew;
  return (taken.under.max_age != duration{} && too_old) ||
         (taken.under.max_bytes != 0 && bytes > taken.under.max_bytes);
}

}  // namespace

void check_time(const model& log) {
  const model::logged_entry* last = nullptr;
  for (const auto& [position, logged] : log.entries()) {
    demand(last == nullptr || last->cut == logged.cut || last->time < logged.time,
           promise::clock_free, "log time does not grow at {}", text_of(position));
    demand(logged.time <= logged.cut->true_time + most_clock_skew, promise::clock_free,
           "log time is {}us ahead at {}", (logged.time - logged.cut->true_time).count(),
           text_of(position));
    last = &logged;
  }
  for (const model::expiry& taken : log.expiries()) {
    demand(is_due(taken, log), promise::clock_free, "retention took {} early, at {}",
           text_of(taken.through), text_of(taken.by->first));
  }
}

}  // namespace quipu::simulation
