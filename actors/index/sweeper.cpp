#include "actors/index/sweeper.hpp"

#include <map>

#include "actors/index/run.hpp"

namespace quipu {
namespace {

constexpr std::size_t rows_per_step = 2048;
constexpr std::size_t runs_per_step = 16384;
constexpr std::size_t erased_per_compaction = 65536;

struct job {
  std::string key;
  /// A stream or a book.
  std::string subject;
  /// Where the last step stopped.
  std::string resume;
};

std::optional<job> first_job(index_work& work, row_kind kind) {
  const auto& row = work.seek(row_key(kind));
  if (!row.within(row_key(kind))) {
    return std::nullopt;
  }
  return job{std::string{row.key()}, std::string{row.key().substr(1)}, std::string{row.value()}};
}

void remove_from_manifest(index_work& work, const std::vector<run>& dead) {
  std::map<std::string, live_records> batches;
  for (const run& each : dead) {
    const auto [batch, added] = batches.try_emplace(manifest_key(each.batch_in({})));
    if (added) {
      batch->second = live_records::from(work.get(batch->first));
    }
    batch->second.bytes -= each.bytes;
    batch->second.set(each.index, each.count, false);
  }
  for (const auto& [key, live] : batches) {
    live.any() ? work.put(key, live.value()) : work.erase(key);
  }
}

// Sweeping a book's tags reads all of them, so it waits until half of what they name is dead.
void remove_from_book(index_work& work, std::string_view name, const std::vector<run>& dead) {
  const std::string key = row_key(row_kind::book, name);
  book_row book = book_row::from(work.get(key));
  for (const run& each : dead) {
    book.records -= each.count;
    book.bytes -= each.bytes;
    book.debt += each.count;
  }
  const std::string tags_job = row_key(row_kind::tags_sweep, name);
  if (book.debt >= book.records && (book.records == 0 || work.get(tags_job).empty())) {
    book.debt = 0;
    work.put(tags_job, row_key(row_kind::chunk));
  }
  book.records == 0 && book.last <= book.deleted ? work.erase(key) : work.put(key, book.value());
}

}  // namespace

result<bool> sweeper::step(table& rows, log_time now) {
  index_work work{rows};
  const bool worked = sweep_stream(work) || sweep_tags(work) || sweep_expired(work, now);
  auto written = work.finish();
  if (written && erased_ >= erased_per_compaction) {
    rows.compact(first_erased_, last_erased_);
    erased_ = 0;
  }
  return written.map([&] { return worked; });
}

void sweeper::erase_chunk(index_work& work, std::string_view key) {
  if (erased_ == 0 || key < last_erased_ || book_of(key) != book_of(last_erased_)) {
    erased_ = 0;
    first_erased_ = key;
  }
  ++erased_;
  last_erased_ = key;
  work.erase(last_erased_);
}

bool sweeper::sweep_stream(index_work& work) {
  const auto next = first_job(work, row_kind::stream_sweep);
  if (!next) {
    return false;
  }
  const seqnum trimmed = seqnum_in(work.get(row_key(row_kind::trim, next->subject)));
  const std::string prefix = row_key(row_kind::chunk, next->subject);
  std::vector<run> dead;
  std::vector<run> kept;
  auto& chunk = work.seek(prefix + next->resume);
  for (; chunk.within(prefix) && kept.empty() && dead.size() < runs_per_step; chunk.next()) {
    for (const run& each : runs_from(chunk.value())) {
      if (each.first <= trimmed) {
        dead.push_back(each.slice(no_seqnum, trimmed));
      }
      if (each.last() > trimmed) {
        kept.push_back(each.slice(after(trimmed), max_seqnum));
      }
    }
    kept.empty() ? erase_chunk(work, chunk.key())
                 : work.put(std::string{chunk.key()}, std::string{bytes_of(kept)});
  }
  const bool finished = !kept.empty() || !chunk.within(prefix);
  finished ? work.erase(next->key) : work.put(next->key, row_key(dead.back().last()));
  if (is_whole_book(next->subject)) {
    remove_from_manifest(work, dead);
    remove_from_book(work, book_of(next->subject), dead);
    deaths_ += dead.empty() ? 0 : 1;
  }
  return true;
}

bool sweeper::sweep_tags(index_work& work) {
  const auto next = first_job(work, row_kind::tags_sweep);
  if (!next) {
    return false;
  }
  const seqnum trimmed = seqnum_in(work.get(row_key(row_kind::trim, stream_key(next->subject))));
  std::size_t visited = 0;
  for (const row_kind kind : {row_kind::chunk, row_kind::trim}) {
    const std::string prefix = row_key(kind, next->subject, '\0');
    const std::string first_tag = row_key(prefix, std::uint16_t{1});
    for (auto& row = work.seek(std::max(first_tag, next->resume)); row.within(prefix); row.next()) {
      if (++visited > rows_per_step) {
        work.put(next->key, std::string{row.key()});
        return true;
      }
      const auto last = kind == row_kind::trim
                            ? row.value()
                            : row.key().substr(row.key().size() - sizeof(seqnum));
      if (seqnum_in(last) <= trimmed) {
        erase_chunk(work, row.key());
      }
    }
  }
  work.erase(next->key);
  return true;
}

bool sweeper::sweep_expired(index_work& work, log_time now) {
  const std::string prefix = row_key(row_kind::expiry);
  std::size_t visited = 0;
  for (auto& row = work.seek(prefix); row.within(prefix) && visited < rows_per_step; row.next()) {
    std::string_view key = row.key().substr(1);
    if (log_time_at(take<std::int64_t>(key)) > now) {
      break;
    }
    if (expiry_of(work.get(key)) <= now) {
      work.erase(std::string{key});
    }
    work.erase(std::string{row.key()});
    ++visited;
  }
  return visited > 0;
}

}  // namespace quipu
