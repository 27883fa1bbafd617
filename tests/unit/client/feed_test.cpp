#include "clients/cpp/feed.hpp"

#include <doctest/doctest.h>

namespace quipu {
namespace {

struct scripted_source {
  subscription start(callback<delivery> on_delivery = {}) {
    const feed::source source{
        [this](query asked, callback<page> done) { reads.emplace_back(asked, done); },
        [](const std::function<void()>& task) { task(); }, [] { return true; }};
    return subscription{feed::start(source, {"book", "", seqnum{1}}, std::move(on_delivery))};
  }

  void answer(result<page> found) { callback<page>{reads.back().second}(std::move(found)); }
  void answer(std::uint64_t seq) { answer(page{{{seqnum{seq}}}, seqnum{seq + 1}}); }

  std::vector<std::pair<query, callback<page>>> reads;
};

TEST_CASE_FIXTURE(scripted_source, "the next page is asked for before the last is consumed") {
  std::size_t reads_at_delivery = 0;
  const auto following = start([&](const result<delivery>&) { reads_at_delivery = reads.size(); });
  answer(4);
  CHECK(reads_at_delivery == 2);
  CHECK(reads.back().first.from == seqnum{5});
}

TEST_CASE_FIXTURE(scripted_source, "a subscription reads only a little ahead of its consumer") {
  auto following = start();
  answer(1);
  answer(2);
  CHECK(reads.size() == 2);
  CHECK(following.next()->records[0].seq == seqnum{1});
  CHECK(reads.size() == 3);
}

TEST_CASE_FIXTURE(scripted_source, "a trim is reported once, and reading goes on beyond it") {
  auto following = start();
  answer(fail(error_code::trimmed, "trimmed"));
  CHECK(!reads.back().first.from);
  answer(7);
  answer(8);
  CHECK(following.next()->after_gap);
  CHECK(!following.next()->after_gap);
}

TEST_CASE_FIXTURE(scripted_source, "an error follows the records before it, and is final") {
  auto following = start();
  answer(1);
  answer(fail(error_code::unavailable, "gone"));
  CHECK(following.next());
  CHECK(following.next().error().message == "gone");
  CHECK(reads.size() == 2);
}

TEST_CASE_FIXTURE(scripted_source, "a cancelled subscription neither delivers nor reads") {
  int deliveries = 0;
  start([&](const result<delivery>&) { ++deliveries; }).cancel();
  answer(1);
  CHECK(deliveries == 0);
  CHECK(reads.size() == 1);
}

}  // namespace
}  // namespace quipu
