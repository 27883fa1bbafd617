#include "clients/cli/ledger.hpp"

#include <doctest/doctest.h>

namespace quipu {
namespace {

record stored(std::uint64_t number, std::uint64_t seq) {
  return {.seq = seqnum{seq}, .data = ledger::data_of(number)};
}

ledger of_three_appends() {
  ledger account;
  for (std::uint64_t number = 0; number < 3; ++number) {
    account.acknowledged(number, seqnum{10 + number});
  }
  return account;
}

bool passes(const std::vector<record>& log) {
  ledger account = of_three_appends();
  for (const record& each : log) {
    account.read_back(each);
  }
  return account.verdict().has_value();
}

TEST_CASE("the ledger passes only a log with each record once, in order, at its seqnum") {
  CHECK(passes({stored(0, 10), stored(1, 11), stored(2, 12)}));
  CHECK(!passes({stored(0, 10), stored(2, 12)}));
  CHECK(!passes({stored(0, 10), stored(1, 11)}));
  CHECK(!passes({stored(0, 10), stored(1, 11), stored(2, 12), stored(2, 13)}));
  CHECK(!passes({stored(0, 10), stored(2, 11), stored(1, 12)}));
  CHECK(!passes({stored(0, 10), stored(1, 11), stored(2, 13)}));
}

TEST_CASE("the ledger catches a stale latest read, and acknowledgements out of order") {
  ledger account = of_three_appends();
  account.saw_tail(seqnum{11}, seqnum{11});
  CHECK(!account.first_fault());
  SUBCASE("stale") {
    account.saw_tail(seqnum{12}, seqnum{11});
  }
  SUBCASE("a number skipped") {
    account.acknowledged(4, seqnum{20});
  }
  SUBCASE("a seqnum reused") {
    account.acknowledged(3, seqnum{12});
  }
  CHECK(account.first_fault());
}

}  // namespace
}  // namespace quipu
