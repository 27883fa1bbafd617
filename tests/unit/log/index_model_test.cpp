#include <random>
#include <set>

#include "messages/client.capnp.h"
#include "tests/fakes/memory_tables.hpp"
#include "tests/unit/log/index_rig.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

/// The log as plain lists.
class model {
public:
  std::vector<seqnum> live(const std::string& book, const std::string& tag) {
    const seqnum trimmed = std::max(trimmed_[{book, ""}], trimmed_[{book, tag}]);
    const auto& all = streams_[{book, tag}];
    return {std::ranges::upper_bound(all, trimmed), all.end()};
  }

  seqnum last(const std::string& book, const std::string& tag) {
    const auto records = live(book, tag);
    return records.empty() ? no_seqnum : records.back();
  }

  outcome judge(const entry& request) {
    const seqnum first = next_;
    next_ = after(next_, std::max<std::size_t>(record_count(request), 1));
    for (std::size_t index = 0; index < request.guards.size(); ++index) {
      const guard& each = request.guards[index];
      if (last(each.book, each.tag) != each.last) {
        return {wire::Verdict::GUARD_FAILED, static_cast<std::uint16_t>(index),
                last(each.book, each.tag)};
      }
    }
    std::visit([&](const auto& action) { apply(action, first); }, request.action);
    return {wire::Verdict::ACCEPTED, 0, first};
  }

  std::set<std::string> books;

private:
  void apply(const std::vector<new_record>& records, seqnum seq) {
    for (const new_record& each : records) {
      books.insert(each.book);
      streams_[{each.book, ""}].push_back(seq);
      for (const std::string& tag : std::set(each.tags.begin(), each.tags.end())) {
        streams_[{each.book, tag}].push_back(seq);
      }
      seq = after(seq);
    }
  }

  void apply(const trim& cut, seqnum /*at*/) {
    for (const seqnum each : live(cut.book, cut.tag)) {
      trimmed_[{cut.book, cut.tag}] = each < cut.before ? each : trimmed_[{cut.book, cut.tag}];
    }
  }

  void apply(const std::vector<trim>& cuts, seqnum at) {
    for (const trim& each : cuts) {
      apply(each, at);
    }
  }

  void apply(const book_deletion& deletion, seqnum at) {
    apply(trim{deletion.book, "", max_seqnum}, at);
    books.erase(deletion.book);
  }

  void apply(const retention& /*policy*/, seqnum /*at*/) {}

  seqnum next_ = make_seqnum(term_id{1}, 1);
  std::map<std::pair<std::string, std::string>, std::vector<seqnum>> streams_;
  std::map<std::pair<std::string, std::string>, seqnum> trimmed_;
};

class random_run {
public:
  random_run(table_store& store, std::uint64_t seed)
      : random_{seed},
        rig_{store, {.index_cache_bytes = below(2) * 1_MiB + 1, .chunk_runs = 1 + below(6)}} {}

  void play(int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::size_t choice = below(20);
      if (choice < 9) {
        append();
      } else if (choice < 17) {
        read();
      } else if (choice < 19) {
        rig_.checkpoint(below(2) == 0);
      } else {
        rig_.restart();
      }
    }
    rig_.checkpoint();
    compare_books();
    compare_manifest();
  }

private:
  // Names that are prefixes of each other, and a tag with a NUL, must be kept apart.
  static inline const std::vector<std::string> books{"a", "ab", "A"};
  static inline const std::vector<std::string> tags{"t", "tt", std::string{"t\0", 2}, "é"};

  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& any_book() { return books[below(books.size())]; }
  std::string any_stream() { return below(3) == 0 ? "" : tags[below(tags.size())]; }
  seqnum any_seqnum() {
    return make_seqnum(term_id{1}, below(static_cast<std::uint32_t>(raw(rig_.position())) + 3));
  }

  entry any_entry() {
    entry request;
    if (const std::size_t choice = below(40); choice == 0) {
      request.action = book_deletion{any_book()};
    } else if (choice < 4) {
      request.action = trim{any_book(), any_stream(), any_seqnum()};
    } else {
      std::vector<new_record> records(1 + below(5), {any_book(), {}, "data"});
      for (new_record& each : records) {
        each.book = below(4) == 0 ? any_book() : each.book;
        std::generate_n(std::back_inserter(each.tags), below(4),
                        [&] { return tags[below(tags.size())]; });
      }
      request.action = std::move(records);
    }
    while (below(4) == 0) {
      guard& condition = request.guards.emplace_back(any_book(), any_stream());
      condition.last = below(3) == 0 ? any_seqnum() : model_.last(condition.book, condition.tag);
    }
    return request;
  }

  void append() {
    std::vector<entry> entries;
    std::generate_n(std::back_inserter(entries), 1 + below(4), [&] { return any_entry(); });
    const auto outcomes = rig_.append(entries);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const outcome expected = model_.judge(entries[index]);
      REQUIRE(outcomes[index].verdict == expected.verdict);
      REQUIRE(outcomes[index].seq == expected.seq);
      REQUIRE(outcomes[index].guard == expected.guard);
    }
  }

  void read() {
    const std::string book = any_book();
    const std::string tag = any_stream();
    const seqnum low = below(2) == 0 ? no_seqnum : any_seqnum();
    const seqnum high = below(2) == 0 ? max_seqnum : any_seqnum();
    const bool reverse = below(2) == 0;
    const auto limit = static_cast<std::uint32_t>(1 + below(30));
    std::vector<seqnum> expected = model_.live(book, tag);
    std::erase_if(expected, [&](seqnum each) { return each < low || each > high; });
    if (reverse) {
      std::ranges::reverse(expected);
    }
    expected.resize(std::min<std::size_t>(expected.size(), limit));
    REQUIRE(seqnums_in(rig_.find({book, tag, reverse ? high : low, reverse ? low : high, reverse,
                                  limit})) == expected);
  }

  void compare_books() {
    draft<wire::ListBooks> request;
    request->setLimit(10);
    const message page = rig_.ask(request.done());
    std::set<std::string> listed;
    for (const auto each : page.as<wire::Page>().getBooks()) {
      listed.insert(each.getName());
    }
    CHECK(listed == model_.books);
  }

  void compare_manifest() {
    std::set<std::pair<std::uint32_t, std::size_t>> expected;
    for (const std::string& book : books) {
      for (const run& each :
           rig_.find({.book = book, .to = max_seqnum, .limit = 1'000'000}).found) {
        for (std::size_t offset = 0; offset < each.count; ++offset) {
          expected.emplace(each.batch, each.index + offset);
        }
      }
    }
    draft<wire::ListManifest> request;
    request->initFrom().setColor(raw(test_color));
    request->setLimit(1'000'000);
    const message manifest = rig_.ask(request.done());
    std::set<std::pair<std::uint32_t, std::size_t>> listed;
    for (const auto batch : manifest.as<wire::Manifest>().getBatches()) {
      for (std::size_t index = 0; index < batch.getLive().size() * 8; ++index) {
        if ((batch.getLive()[index / 8] >> (index % 8) & 1U) != 0) {
          listed.emplace(batch.getNumber(), index);
        }
      }
    }
    CHECK(listed == expected);
  }

  std::mt19937_64 random_;
  index_rig rig_;
  model model_;
};

TEST_CASE("the index agrees with plain lists through trims, checkpoints, evictions and restarts") {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    memory_tables store;
    random_run{store, seed}.play(300);
  }
}

TEST_CASE("the index agrees with plain lists on LevelDB") {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    CAPTURE(seed);
    const real_disk disk;
    random_run{disk.tables, seed}.play(400);
  }
}

}  // namespace
}  // namespace quipu
