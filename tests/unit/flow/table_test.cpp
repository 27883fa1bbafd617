#include "actors/flow/table.hpp"

#include <map>
#include <random>

#include <doctest/doctest.h>

namespace quipu::flow {
namespace {

std::map<std::string, log_time> contents_of(const table& rows) {
  std::map<std::string, log_time> found;
  rows.for_each<run_row>(
      "r/", [&](const std::string& key, const run_row& each) { found[key] = each.due; });
  return found;
}

TEST_CASE("the untrimmed records rebuild the table, and stay in proportion to it") {
  std::mt19937_64 random{1};
  table rows;
  std::map<seqnum, std::string> log;
  std::size_t most_records = 0;
  for (std::uint64_t entry = 1; entry <= 2000; ++entry) {
    for (int count = 0; count < 50; ++count) {
      const std::string key = run_tag("f", std::to_string(random() % 3000));
      random() % 3 == 0 ? rows.erase(key) : rows.put(key, run_row{.due = log_time_at(entry)});
    }
    auto changes = rows.take_changes();
    const auto trim_before = rows.add_pass(changes, seqnum{entry - 1});
    log[seqnum{entry}] = rows_record(changes);
    log.erase(log.begin(), log.lower_bound(trim_before.value_or(no_seqnum)));
    most_records = std::max(most_records, log.size());
    if (trim_before || entry % 500 == 0) {
      table rebuilt;
      for (const auto& [seq, record] : log) {
        rebuilt.replay(record);
      }
      REQUIRE(contents_of(rebuilt) == contents_of(rows));
    }
  }
  CHECK(most_records < 200);
}

TEST_CASE("a record that is cut short or has a bit flipped is read without a crash") {
  const std::array<event, 2> events{events::started{"{}"}, events::failed{1, {"code", "message"}}};
  const std::string whole = events_record(events);
  REQUIRE(events_in(whole).size() == 2);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 0x41;
    CHECK(events_in(whole.substr(0, at)).empty());
    CHECK_NOTHROW(events_in(flipped));
    CHECK_NOTHROW(rows_in(flipped));
  }
}

}  // namespace
}  // namespace quipu::flow
