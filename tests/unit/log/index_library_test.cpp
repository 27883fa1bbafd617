#include "tests/fakes/memory_tables.hpp"
#include "tests/unit/log/read_rig.hpp"

namespace quipu {
namespace {

struct library_log {
  /// One record for each of the tags 0, 1 and so on, guarded on there being none.
  void open_tags(int count) {
    std::vector<entry> entries;
    for (int tag = 0; tag < count; ++tag) {
      entries.push_back(record_in(book, {std::to_string(tag)}));
      entries.back().guards = {{book, std::to_string(tag)}};
    }
    for (const outcome& each : rig.append(entries)) {
      REQUIRE(each.verdict == wire::Verdict::ACCEPTED);
    }
  }

  std::size_t loads_to_guard(const std::string& tag) {
    const std::size_t earlier = rig.loads;
    entry guarded = record_in(book);
    guarded.guards = {{book, tag}};
    rig.append({guarded});
    return rig.loads - earlier;
  }

  const std::string book = "flow:runs";
  memory_tables store;
  index_rig rig{store, {.index_cache_bytes = 64_KiB}};
  read_rig reader{rig, 1_MiB};
};

TEST_CASE_FIXTURE(library_log, "tags that are trimmed to nothing leave no row, and are new again") {
  open_tags(3000);
  CHECK(rig.rows_of(row_kind::tail) == 3000);
  std::vector<trim> trims{{book, "", max_seqnum}};
  for (int tag = 0; tag < 3000; ++tag) {
    trims.push_back({book, std::to_string(tag), max_seqnum});
  }
  rig.append({{trims}});
  CHECK(rig.rows_of(row_kind::tail) + rig.rows_of(row_kind::chunk) == 0);
  CHECK(rig.rows_of(row_kind::manifest) == 0);
  CHECK(rig.rows_of(row_kind::trim) == 1);
  open_tags(3000);
}

TEST_CASE_FIXTURE(library_log, "a deletion frees tags too many and too long for one step") {
  open_tags(3000);
  const std::vector<entry> alternating{record_in(book, {"1"}, "x"), record_in(book, {"1"}, "xx")};
  std::vector<entry> entries;
  while (entries.size() < 4000) {
    entries.insert(entries.end(), alternating.begin(), alternating.end());
  }
  for (int batch = 0; batch < 10; ++batch) {
    rig.append(entries);
  }
  rig.append({{book_deletion{book}}});
  const seqnum later = rig.append({record_in(book, {"1"})})[0].seq;
  CHECK(rig.rows_of(row_kind::manifest) == 1);
  CHECK(rig.rows_of(row_kind::tail) == 1);
  CHECK(seqnums_in(reader.read({book, "1"})) == std::vector{later});
}

TEST_CASE_FIXTURE(library_log, "a shed keeps the tails that were used last") {
  open_tags(1000);
  loads_to_guard("7");
  loads_to_guard("absent");
  rig.checkpoint();
  CHECK(rig.index().bytes() < 64_KiB);
  CHECK(loads_to_guard("7") == 0);
  CHECK(loads_to_guard("absent") == 0);
  CHECK(loads_to_guard("8") == 1);
}

TEST_CASE_FIXTURE(library_log, "a read passes a long row of freed records without fetching them") {
  const seqnum first = rig.append({record_in(book, {"kept"})})[0].seq;
  for (int batch = 0; batch < 200; ++batch) {
    rig.append(std::vector(20, record_in(book, {"gone"})));
  }
  rig.append({{trim{book, "gone", max_seqnum}}});
  rig.checkpoint();
  CHECK(seqnums_in(reader.read({.book = book, .reverse = true, .limit = 1})) == std::vector{first});
  CHECK(reader.fetches == 1);
}

TEST_CASE_FIXTURE(library_log, "heads come from the index alone, with cached auxiliary data") {
  const auto written = rig.append({record_in(book, {"t"}, "one"), record_in(book, {"t"}, "three")});
  REQUIRE(reader.aux({.book = book, .seq = written[1].seq, .value = "", .back_up = false}));
  const page found =
      reader.read({.book = book, .tag = "t", .heads_only = true, .with_aux = true}).value();
  CHECK(found.records.at(0).size == 3);
  CHECK(found.records.at(1).size == 5);
  CHECK_FALSE(found.records[0].aux);
  CHECK(found.records[1].aux == "");
  CHECK(reader.fetches == 0);
  CHECK_FALSE(reader.read({book, "t"})->records.at(1).aux);
  CHECK(reader.aux({.book = book, .seq = written[0].seq, .back_up = false}).error().code ==
        error_code::absent);
}

TEST_CASE_FIXTURE(library_log, "auxiliary data counts towards the size of a page") {
  const std::string value(limits::page_bytes / 2, 'x');
  for (const outcome& each : rig.append(std::vector(5, record_in(book)))) {
    REQUIRE(reader.aux({.book = book, .seq = each.seq, .value = value, .back_up = false}));
  }
  const page found = reader.read({.book = book, .with_aux = true}).value();
  REQUIRE(found.records.size() == 2);
  CHECK(found.records[1].aux == value);
  CHECK(found.next == after(found.records[1].seq));
}

TEST_CASE_FIXTURE(library_log, "recall gives a key's accepted outcome to the same request alone") {
  entry keyed = record_in(book);
  keyed.idempotency_key = "accepted";
  keyed.fingerprint = 7;
  const seqnum seq = rig.append({keyed})[0].seq;
  keyed.idempotency_key = "void";
  keyed.guards = {{book}};
  rig.append({keyed});
  rig.checkpoint();
  CHECK(reader.recall("accepted", 7).value().value().seq == seq);
  CHECK(reader.recall("accepted", 8).error().code == error_code::key_reused);
  CHECK_FALSE(reader.recall("void", 7).value());
  CHECK_FALSE(reader.recall("unused", 7).value());
  CHECK(reader.recall("", 7).error().code == error_code::invalid);
}

}  // namespace
}  // namespace quipu
