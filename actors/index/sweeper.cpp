#include "actors/index/sweeper.hpp"

#include "actors/index/lookups.hpp"

namespace quipu {
namespace {

/// A step's effort, in runs. A row counts as a few, and a job as a few more.
constexpr std::size_t step_effort = 16384;
constexpr std::size_t row_effort = 8;
constexpr std::size_t job_effort = 32;
constexpr std::size_t erased_per_compaction = 65536;

struct job {
  std::string key;
  /// Where the last step stopped.
  std::string resume;
};

/// The first job of its kind from `from` on.
std::optional<job> next_job(index_work& work, row_kind kind, const std::string& from) {
  const auto& row = work.seek(std::max(row_key(kind), from));
  if (!row.within(row_key(kind))) {
    return std::nullopt;
  }
  return job{std::string{row.key()}, std::string{row.value()}};
}

/// Adds what is trimmed of a chunk to `dead`, and returns the rest.
std::vector<run> split_chunk(std::string_view chunk, seqnum trimmed, std::vector<run>& dead) {
  std::vector<run> kept;
  for (const run& each : runs_from(chunk)) {
    if (each.first <= trimmed) {
      dead.push_back(each.slice(no_seqnum, trimmed));
    }
    if (each.last() > trimmed) {
      kept.push_back(each.slice(after(trimmed), max_seqnum));
    }
  }
  return kept;
}

void remove_from_manifest(index_work& work, const run& dead) {
  const std::string key = manifest_key(dead.batch_in({}));
  live_records live = live_records::from(work.get(key));
  live.bytes -= dead.bytes;
  live.set(dead.index, dead.count, false);
  work.revise(key, live.any() ? live.value() : "");
}

// A run of the color's stream may span books. It stays whole until the last of its records dies.
void remove_from_color(index_work& work, std::vector<run> freed) {
  std::ranges::sort(freed, {}, &run::first);
  const std::string prefix = row_key(row_kind::chunk, stream_key(whole_color));
  const auto is_dead = [&](const run& each) {
    const auto touched = std::ranges::lower_bound(freed, each.first, {}, &run::first);
    return touched != freed.end() && touched->first <= each.last() &&
           live_parts(work, each).empty();
  };
  for (auto next = freed.begin(); next != freed.end();) {
    const auto& chunk = work.seek(row_key(prefix, next->first));
    if (!chunk.within(prefix)) {
      return;
    }
    std::vector<run> runs = runs_from(chunk.value());
    if (std::erase_if(runs, is_dead) != 0) {
      work.revise(std::string{chunk.key()}, std::string{bytes_of(runs)});
    }
    next = std::ranges::upper_bound(freed, end_of_chunk(chunk.key()), {}, &run::first);
  }
}

void add_tags_job(index_work& work, std::string_view book) {
  work.put(row_key(row_kind::tags_sweep, book), row_key(row_kind::chunk));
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
  if (!is_library_book(name) && book.debt >= book.records &&
      (book.records == 0 || work.get(row_key(row_kind::tags_sweep, name)).empty())) {
    book.debt = 0;
    add_tags_job(work, name);
  }
  book.records == 0 && book.last <= book.deleted ? work.erase(key) : work.put(key, book.value());
}

}  // namespace

result<bool> sweeper::step(table& rows, log_time now) {
  index_work work{rows};
  effort_ = 0;
  while (effort_ < step_effort && sweep_stream(work)) {
  }
  remove_from_color(work, std::exchange(freed_, {}));
  // Those jobs may have added jobs for tags, which this step's cursor would not see.
  while (swept_streams_.empty() && effort_ < step_effort && sweep_tags(work)) {
  }
  swept_streams_.clear();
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
    return false;
  }
  const std::string stream = next->key.substr(1 + sizeof(seqnum));
  if (!swept_streams_.insert(stream).second) {
    return false;
  }
  next_tags_job_.clear();
  if (is_library_tag(stream) && stream == floor_key(book_of(stream))) {
    add_tags_job(work, book_of(stream));
  }
  const auto resume = sweep_chunks(work, stream, seqnum_in(next->resume));
  resume ? work.put(next->key, row_key(*resume)) : work.erase(next->key);
  next_stream_job_ = resume ? next->key : next->key + '\0';
  return true;
}

std::optional<seqnum> sweeper::sweep_chunks(index_work& work, const std::string& stream,
                                            seqnum from) {
  effort_ += job_effort;
  seqnum trimmed = trim_point(work, stream);
  seqnum end = max_seqnum;
  if (is_library_tag(stream)) {
    const auto tail = tail_of(work, stream);
    if (!tail) {
      return std::nullopt;
    }
    end = tail->last();
    trimmed = std::max(trimmed, trim_point(work, floor_key(book_of(stream))));
  }
  const std::string prefix = row_key(row_kind::chunk, stream);
  std::vector<run> dead;
  bool finished = false;
  for (auto& chunk = work.seek(row_key(prefix, from)); chunk.within(prefix); chunk.next()) {
    const std::vector<run> kept = split_chunk(chunk.value(), trimmed, dead);
    kept.empty() ? erase_chunk(work, chunk.key())
                 : work.put(std::string{chunk.key()}, std::string{bytes_of(kept)});
    // Stopping here spares a step beyond the stream, over what has been erased there.
    finished = end_of_chunk(chunk.key()) >= std::min(trimmed, end);
    if (finished || dead.size() >= step_effort) {
      break;
    }
  }
  bury(work, stream, dead);
  if (!finished && dead.size() >= step_effort) {
    return dead.back().last();
  }
  if (end <= trimmed) {
    work.erase(row_key(row_kind::tail, stream));
    work.erase(row_key(row_kind::trim, stream));
  }
  return std::nullopt;
}

void sweeper::bury(index_work& work, std::string_view stream, const std::vector<run>& dead) {
  effort_ += dead.size();
  const bool is_users = !is_library_book(book_of(stream));
  for (const run& each : dead) {
    if (each.owns) {
      remove_from_manifest(work, each);
    }
    if (each.owns && is_users) {
      freed_.push_back(each);
    }
  }
  deaths_ += std::ranges::any_of(dead, &run::owns) ? 1 : 0;
  if (is_whole_book(stream)) {
    remove_from_book(work, book_of(stream), dead);
  }
}

bool sweeper::sweep_tags(index_work& work) {
  const auto next = next_job(work, row_kind::tags_sweep, next_tags_job_);
  if (!next) {
    next_tags_job_ = row_key(after(row_kind::tags_sweep));
    return false;
  }
  effort_ += job_effort;
  const std::string book = next->key.substr(1);
  const auto resume = is_library_book(book) ? sweep_library_tags(work, book, next->resume)
                                            : sweep_user_tags(work, book, next->resume);
  resume ? work.put(next->key, *resume) : work.erase(next->key);
  next_tags_job_ = resume ? next->key : next->key + '\0';
  return true;
}

std::optional<std::string> sweeper::sweep_user_tags(index_work& work, std::string_view book,
                                                    const std::string& from) {
  const seqnum trimmed = trim_point(work, stream_key(book));
  for (const row_kind kind : {row_kind::chunk, row_kind::trim}) {
    const std::string prefix = row_key(kind, book, '\0');
    for (auto& row = work.seek(std::max(prefix + '\1', from)); row.within(prefix); row.next()) {
      effort_ += row_effort;
      if (effort_ > 2 * step_effort) {
        return std::string{row.key()};
      }
      if ((kind == row_kind::trim ? seqnum_in(row.value()) : end_of_chunk(row.key())) <= trimmed) {
        erase_chunk(work, row.key());
      }
    }
  }
  return std::nullopt;
}

// The book has been deleted, and each of its tags may own records.
std::optional<std::string> sweeper::sweep_library_tags(index_work& work, std::string_view book,
                                                       std::string from) {
  const std::string prefix = row_key(row_kind::chunk, book, '\0');
  from = std::max(prefix + '\1', from);
  while (effort_ < step_effort) {
    const auto& chunk = work.seek(from);
    if (!chunk.within(prefix)) {
      return std::nullopt;
    }
    const std::string stream{stream_of_chunk(chunk.key())};
    const auto resume = sweep_chunks(work, stream, end_of_chunk(chunk.key()));
    from = row_key(row_kind::chunk, stream, resume.value_or(max_seqnum));
  }
  return from;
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
