#include "tests/unit/log/index_model.hpp"

#include <random>

#include "tests/fakes/memory_tables.hpp"
#include "tests/unit/log/read_rig.hpp"
#include "tests/unit/storage/disks.hpp"

namespace quipu {
namespace {

class random_run {
public:
  random_run(table_store& store, std::uint64_t seed)
      : random_{seed},
        rig_{store,
             {.index_cache_bytes = std::array{1_MiB, 4_KiB, std::size_t{1}}.at(below(3)),
              .chunk_runs = 1 + below(6)}} {
    restart();
  }

  void play(int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::size_t choice = below(20);
      if (choice < 10) {
        append();
      } else if (choice < 15) {
        read();
      } else if (choice < 17) {
        list_tags();
      } else if (choice < 19) {
        rig_.checkpoint(below(2) == 0);
      } else {
        restart();
      }
    }
    compare_books();
    compare_manifest();
    delete_everything();
  }

private:
  // Names that are prefixes of each other, and a tag with a NUL, must be kept apart and in order.
  static inline const std::vector<std::string> books{"a", "ab", "z", "store:a", "store:ab"};
  static inline const std::vector<std::string> tags{"t", "tt", std::string{"t\0", 2}, "é", "u"};

  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& any_book() { return books[below(books.size())]; }
  std::string any_stream() { return below(3) == 0 ? "" : tags[below(tags.size())]; }
  seqnum any_seqnum() {
    return make_seqnum(term_id{1}, below(static_cast<std::uint32_t>(raw(rig_.position())) + 3));
  }
  trim any_trim() { return {any_book(), any_stream(), below(3) == 0 ? max_seqnum : any_seqnum()}; }

  void restart() {
    rig_.restart();
    reader_.emplace(rig_, below(2) * 1_MiB);
  }

  std::vector<new_record> any_records() {
    std::vector<new_record> records(1 + below(5), {any_book()});
    for (new_record& each : records) {
      each.book = below(4) == 0 ? any_book() : each.book;
      each.data = std::to_string(below(300));
      std::generate_n(std::back_inserter(each.tags), below(4),
                      [&] { return tags[below(tags.size())]; });
    }
    return records;
  }

  entry any_entry() {
    entry request;
    if (const std::size_t choice = below(50); choice == 0) {
      request.action = book_deletion{any_book()};
    } else if (choice < 6) {
      request.action = any_trim();
    } else if (choice < 9) {
      request.action = std::vector{any_trim(), any_trim(), any_trim(), any_trim()};
    } else {
      request.action = any_records();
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
      const outcome expected = model_.judge(entries[index], rig_.now);
      REQUIRE(outcomes[index].verdict == expected.verdict);
      REQUIRE(outcomes[index].seq == expected.seq);
      REQUIRE(outcomes[index].guard == expected.guard);
    }
  }

  query any_query() {
    query range{.book = any_book(), .tag = any_stream(), .heads_only = below(4) == 0};
    if (below(5) == 0) {
      range = {.book = std::string{whole_color}};
    }
    range.from = below(2) == 0 ? std::nullopt : std::optional{any_seqnum()};
    range.to = below(2) == 0 ? std::nullopt : std::optional{any_seqnum()};
    range.reverse = below(2) == 0;
    range.limit = 1 + below(below(2) == 0 ? 3 : 30);
    return range;
  }

  std::vector<seqnum> expected_of(const query& range) {
    const seqnum low = (range.reverse ? range.to : range.from).value_or(no_seqnum);
    const seqnum high = (range.reverse ? range.from : range.to).value_or(max_seqnum);
    std::vector<seqnum> expected;
    std::ranges::copy_if(
        model_.named(range.book, range.tag), std::back_inserter(expected), [&](seqnum each) {
          return each >= low && each <= high && (range.heads_only || model_.is_live(each));
        });
    if (range.reverse) {
      std::ranges::reverse(expected);
    }
    return expected;
  }

  void compare_record(const query& range, const record& found) {
    const auto& expected = model_.records.at(found.seq);
    const bool is_exact = !range.heads_only || is_library_book(range.book);
    REQUIRE(found.time == expected.time);
    REQUIRE((found.size == expected.data.size() || !is_exact));
    REQUIRE(found.data == (range.heads_only ? "" : expected.data));
    REQUIRE(found.tags == (range.heads_only ? std::vector<std::string>{} : expected.tags));
    REQUIRE(found.book == (range.book == whole_color ? expected.book : ""));
  }

  void read() {
    query range = any_query();
    const std::vector<seqnum> expected = expected_of(range);
    std::vector<seqnum> seen;
    auto found = reader_->read(range);
    if (!found && found.error().code == error_code::trimmed) {
      REQUIRE((range.from && *range.from <= model_.last_dropped[range.book]));
      return;
    }
    for (; !seqnums_in(found).empty(); found = reader_->read(range)) {
      REQUIRE(found->records.size() <= range.limit);
      for (const record& each : found->records) {
        compare_record(range, each);
        seen.push_back(each.seq);
      }
      range.from = found->next;
    }
    REQUIRE(seen == expected);
    REQUIRE(reader_->fetches_in_vain == 0);
  }

  void list_tags() {
    const tag_query range{any_book(), below(2) == 0 ? "" : any_stream(),
                          below(2) == 0 ? "" : any_stream(),
                          static_cast<std::uint32_t>(1 + below(5))};
    std::vector<tag_info> expected = model_.tags(range.book);
    std::erase_if(expected, [&](const tag_info& each) {
      return !each.name.starts_with(range.prefix) || each.name <= range.after;
    });
    const tag_list listed = reader_->tags(range).value();
    REQUIRE(listed.more == (expected.size() > range.limit));
    expected.resize(std::min<std::size_t>(expected.size(), range.limit));
    REQUIRE(listed.tags == expected);
  }

  void compare_books() {
    std::set<std::string> listed;
    for (const std::string prefix : {"", "store:"}) {
      const book_list found = reader_->books({.prefix = prefix}).value();
      for (const book_info& each : found.books) {
        CHECK(is_library_book(each.name) == is_library_book(prefix));
        listed.insert(each.name);
      }
    }
    CHECK(listed == model_.books);
  }

  void compare_manifest() {
    rig_.checkpoint();
    std::size_t live = 0;
    for (const auto& [seq, each] : model_.records) {
      live += model_.is_live(seq) ? 1 : 0;
    }
    // Every live record can be read from batches that are thinned by it, so a count is enough.
    std::size_t listed = 0;
    const message manifest = rig_.manifest();
    for (const auto batch : manifest.as<wire::Manifest>().getBatches()) {
      for (const unsigned char bits : batch.getLive()) {
        listed += std::popcount(bits);
      }
    }
    CHECK(listed == live);
    restart();
    for (const std::string& book : books) {
      const query all{.book = book, .limit = limits::page_records};
      CHECK(seqnums_in(reader_->read(all)) == expected_of(all));
    }
  }

  void delete_everything() {
    for (const std::string& book : books) {
      rig_.append({{book_deletion{book}}});
    }
    for (const row_kind kind : {row_kind::chunk, row_kind::tail, row_kind::manifest, row_kind::book,
                                row_kind::stream_sweep, row_kind::tags_sweep}) {
      CHECK(rig_.rows_of(kind) == 0);
    }
    // A point for each book, and a floor for each of the library's.
    CHECK(rig_.rows_of(row_kind::trim) <= books.size() + 2);
  }

  std::mt19937_64 random_;
  index_rig rig_;
  std::optional<read_rig> reader_;
  index_model model_;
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
