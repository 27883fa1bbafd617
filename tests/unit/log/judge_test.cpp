#include "messages/limits.hpp"
#include "tests/fakes/memory_tables.hpp"
#include "tests/unit/log/index_rig.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;
using verdict = wire::Verdict;

struct judged_log {
  writer_id enroll() { return writer_id{raw(rig.submit(enrollment()).front().seq)}; }

  std::vector<seqnum> records(std::string_view tag = {}) {
    return seqnums_in(rig.find({.book = "b", .tag = tag, .to = max_seqnum, .limit = 1000}));
  }

  void enforce_retention() {
    rig.checkpoint();
    rig.submit(find_expired());
  }

  message find_expired() {
    draft<wire::FindExpired> request;
    request->setNow(raw(rig.now));
    return rig.ask(request.done());
  }

  std::size_t rows_of(row_kind kind) { return rig.rows_of(kind); }

  memory_tables store;
  index_rig rig{store, {.index_cache_bytes = 1, .chunk_runs = 2}};
  const entry plain = record_in("b", {"t"});
};

TEST_CASE_FIXTURE(judged_log,
                  "a writer's repeated entry gets its first outcome, also after a restart") {
  const writer_id writer = enroll();
  const auto first = rig.append({plain, plain}, {writer, 0, 0});
  rig.checkpoint();
  rig.restart();
  const auto again = rig.append({plain, plain}, {writer, 1, 0});
  CHECK(again[0].seq == first[1].seq);
  CHECK(records() == std::vector{first[0].seq, first[1].seq, again[1].seq});
}

TEST_CASE_FIXTURE(judged_log, "a gap does not use a counter up, and a failed guard does") {
  const writer_id writer = enroll();
  entry guarded = plain;
  guarded.guards = {{"b", "t", seqnum{7}}};
  CHECK(rig.append({plain}, {writer, 1, 0})[0].verdict == verdict::OUT_OF_TURN);
  CHECK(rig.append({guarded}, {writer, 0, 0})[0].verdict == verdict::GUARD_FAILED);
  CHECK(rig.append({plain}, {writer, 0, 0})[0].verdict == verdict::GUARD_FAILED);
  CHECK(rig.append({plain}, {writer, 1, 0})[0].verdict == verdict::ACCEPTED);
  CHECK(records().size() == 1);
}

TEST_CASE_FIXTURE(judged_log,
                  "an outcome that the writer has seen is forgotten, and its entry stays void") {
  const writer_id writer = enroll();
  rig.append({plain}, {writer, 0, 0});
  rig.append({plain}, {writer, 1, 1});
  CHECK(rig.append({plain}, {writer, 0, 0})[0].verdict == verdict::OUT_OF_TURN);
  CHECK(records().size() == 2);
}

TEST_CASE_FIXTURE(judged_log, "the entries of an unknown or expired writer are void") {
  CHECK(rig.append({plain}, {writer_id{42}, 0, 0})[0].verdict == verdict::UNKNOWN_WRITER);
  const writer_id writer = enroll();
  rig.now += limits::writer_lifetime + 1h;
  CHECK(rig.append({plain}, {writer, 0, 0})[0].verdict == verdict::UNKNOWN_WRITER);
  CHECK(records().empty());
  CHECK(rows_of(row_kind::writer) == 0);
}

TEST_CASE_FIXTURE(judged_log, "an idempotency key holds for a day, and only for the same request") {
  entry keyed = plain;
  keyed.idempotency_key = "k";
  entry other = record_in("b", {"t"}, "other");
  other.idempotency_key = "k";
  const seqnum first = rig.append({keyed})[0].seq;
  rig.checkpoint();
  rig.now += limits::key_lifetime - 1min;
  CHECK(rig.append({keyed})[0].seq == first);
  CHECK(rig.append({other})[0].verdict == verdict::KEY_REUSED);
  CHECK(records().size() == 1);
  rig.now += 2min;
  CHECK(rig.append({other})[0].verdict == verdict::ACCEPTED);
  rig.now += 2h;
  rig.append({plain});
  CHECK(rows_of(row_kind::key) == 1);
  rig.now += limits::key_lifetime;
  rig.append({plain});
  CHECK(rows_of(row_kind::key) + rows_of(row_kind::expiry) == 0);
}

TEST_CASE_FIXTURE(judged_log,
                  "a key that needs acceptance outlasts a failed guard, and others do not") {
  for (const bool needs_acceptance : {false, true}) {
    entry keyed = plain;
    keyed.idempotency_key = needs_acceptance ? "patient" : "strict";
    keyed.fingerprint = 7;
    keyed.key_needs_acceptance = needs_acceptance;
    keyed.guards = {{"b", "t", seqnum{7}}};
    CHECK(rig.append({keyed})[0].verdict == verdict::GUARD_FAILED);
    keyed.guards.clear();
    const outcome second = rig.append({keyed})[0];
    CHECK(second.verdict == (needs_acceptance ? verdict::ACCEPTED : verdict::GUARD_FAILED));
    CHECK(second.repeated == !needs_acceptance);
  }
  CHECK(records().size() == 1);
}

TEST_CASE_FIXTURE(judged_log, "a repeat is still known as one when its writer sends it again") {
  entry keyed = plain;
  keyed.idempotency_key = "k";
  const writer_id writer = enroll();
  rig.append({keyed, keyed}, {writer, 0, 0});
  rig.checkpoint();
  rig.restart();
  const auto again = rig.append({keyed, keyed}, {writer, 0, 0});
  CHECK_FALSE(again[0].repeated);
  CHECK(again[1].repeated);
}

TEST_CASE_FIXTURE(judged_log, "an entry that is ordered after its deadline is void") {
  entry urgent = plain;
  urgent.deadline = rig.now + 1us;
  CHECK(rig.append({urgent})[0].verdict == verdict::ACCEPTED);
  CHECK(rig.append({urgent})[0].verdict == verdict::LATE);
  CHECK(records().size() == 1);
}

TEST_CASE_FIXTURE(judged_log, "retention drops what is too old, and nothing younger") {
  rig.append({{retention{"b", 10s}}, plain});
  rig.now += 6s;
  const seqnum young = rig.append({plain})[0].seq;
  rig.now += 6s;
  enforce_retention();
  CHECK(records() == std::vector{young});
}

TEST_CASE_FIXTURE(judged_log, "retention keeps the newest records that fit its size") {
  rig.append({{retention{"b", {}, 300}}});
  const auto appended = rig.append(std::vector(10, record_in("b", {}, std::string(100, 'x'))));
  enforce_retention();
  CHECK(records() == std::vector{appended[7].seq, appended[8].seq, appended[9].seq});
}

TEST_CASE_FIXTURE(judged_log, "a trim for a retention that has since been lifted does nothing") {
  rig.append({{retention{"b", 1s}}, plain});
  rig.now += 2s;
  rig.checkpoint();
  const message trims = find_expired();
  rig.append({{retention{"b"}}});
  rig.submit(trims);
  CHECK(records().size() == 1);
}

TEST_CASE_FIXTURE(judged_log, "deleting a book leaves no chunks, and one trim point") {
  for (int tag = 0; tag < 3000; ++tag) {
    rig.append({record_in("b", {std::to_string(tag)})});
  }
  rig.append({{trim{"b", "7", max_seqnum}}});
  CHECK(rows_of(row_kind::chunk) > 3000);
  rig.append({{book_deletion{"b"}}});
  CHECK(rows_of(row_kind::chunk) + rows_of(row_kind::manifest) + rows_of(row_kind::book) == 0);
  CHECK(rows_of(row_kind::trim) == 1);
}

}  // namespace
}  // namespace quipu
