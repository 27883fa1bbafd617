#include "actors/index/sweeper.hpp"

#include "actors/index/run.hpp"

namespace quipu {
namespace {

/// A step's effort, in runs. A row counts as a few, and a job as a few more.
constexpr std::size_t step_effort = 16384;
constexpr std::size_t row_effort = 8;
constexpr std::size_t job_effort = 32;
constexpr std::size_t erased_per_compaction = 65536;

struct job {
  std::string key;
  /// A stream or a book.
  std::string subject;
  /// Where the last step stopped.
  std::string resume;
};

/// The first job of its kind from `from` on.
std::optional<job> next_job(index_work& work, row_kind kind, const std::string& from) {
  const auto& row = work.seek(std::max(row_key(kind), from));
  if (!row.within(row_key(kind))) {
    return std::nullopt;
  }
  return job{std::string{row.key()}, std::string{row.key().substr(1)}, std::string{row.value()}};
}

void remove_from_manifest(index_work& work, const std::vector<run>& dead) {
  for (const run& each : dead) {
    const std::string key = manifest_key(each.batch_in({}));
    live_records live = live_records::from(work.get(key));
    live.bytes -= each.bytes;
    live.set(each.index, each.count, false);
    work.revise(key, live.any() ? live.value() : "");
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
  effort_ = 0;
  while (effort_ < step_effort && sweep_stream(work)) {
  }
  // Those jobs may have added jobs for tags, which this step's cursor would not see.
  const bool swept_streams = effort_ > 0;
  while (!swept_streams && effort_ < step_effort && sweep_tags(work)) {
  }
  sweep_expired(work, now);
  auto written = work.finish();
  if (written && erased_ >= erased_per_compaction) {
    rows.compact(first_erased_, last_erased_);
    erased_ = 0;
  }
  return written.map([&] { return effort_ > 0; });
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
  const auto next = next_job(work, row_kind::stream_sweep, next_stream_job_);
  if (!next) {
    next_stream_job_ = row_key(after(row_kind::stream_sweep));
    return false;
  }
  next_tags_job_.clear();
  const seqnum trimmed = seqnum_in(work.get(row_key(row_kind::trim, next->subject)));
  const std::string prefix = row_key(row_kind::chunk, next->subject);
  std::vector<run> dead;
  std::vector<run> kept;
  auto& chunk = work.seek(prefix + next->resume);
  for (; chunk.within(prefix) && kept.empty() && dead.size() < step_effort; chunk.next()) {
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
  next_stream_job_ = finished ? next->key + '\0' : next->key;
  effort_ += job_effort + dead.size();
  if (is_whole_book(next->subject)) {
    remove_from_manifest(work, dead);
    remove_from_book(work, book_of(next->subject), dead);
    deaths_ += dead.empty() ? 0 : 1;
  }
  return true;
}

bool sweeper::sweep_tags(index_work& work) {
  const auto next = next_job(work, row_kind::tags_sweep, next_tags_job_);
  if (!next) {
    next_tags_job_ = row_key(after(row_kind::tags_sweep));
    return false;
  }
  effort_ += job_effort;
  next_tags_job_ = next->key;
  const seqnum trimmed = seqnum_in(work.get(row_key(row_kind::trim, stream_key(next->subject))));
  for (const row_kind kind : {row_kind::chunk, row_kind::trim}) {
    const std::string prefix = row_key(kind, next->subject, '\0');
    const std::string first_tag = row_key(prefix, std::uint16_t{1});
    for (auto& row = work.seek(std::max(first_tag, next->resume)); row.within(prefix); row.next()) {
      effort_ += row_effort;
      if (effort_ > 2 * step_effort) {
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
  next_tags_job_ += '\0';
  return true;
}

// New reminders are for later than any that is due, so the walk never has to go back.
void sweeper::sweep_expired(index_work& work, log_time now) {
  const std::string prefix = row_key(row_kind::expiry);
  for (auto& row = work.seek(std::max(prefix, last_reminder_));
       row.within(prefix) && effort_ < step_effort; row.next()) {
    std::string_view key = row.key().substr(1);
    if (log_time_at(take<std::int64_t>(key)) > now) {
      break;
    }
    if (expiry_of(work.get(key)) <= now) {
      work.erase(std::string{key});
    }
    last_reminder_ = row.key();
    work.erase(last_reminder_);
    effort_ += row_effort;
  }
}

}  // namespace quipu
