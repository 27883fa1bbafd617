#pragma once

#include <doctest/doctest.h>

#include "actors/index/judge.hpp"
#include "actors/index/tables.hpp"
#include "messages/submission.hpp"
#include "messages/validation.hpp"

namespace quipu {

inline constexpr color_id test_color{1};

/// An index, its judge and its tables, joined directly. Each batch gets a cut of its own.
class index_rig {
public:
  index_rig(table_store& store, const tuning& tuned) : store_{store}, tuned_{tuned} { open(); }

  std::vector<outcome> append(const std::vector<entry>& entries, const writer_turn& turn = {}) {
    std::vector<const entry*> pointers;
    pointers.reserve(entries.size());
    for (const entry& each : entries) {
      pointers.push_back(&each);
    }
    return submit(submission_of(turn, pointers, 0));
  }

  std::vector<outcome> submit(const message& submission) {
    REQUIRE(check(submission.as<wire::Submission>()));
    draft<wire::Batch> batch;
    batch->setColor(raw(test_color));
    batch->setTerm(raw(at_.term));
    batch->setNumber(at_.cut + 1);
    batch->initSubmissions(1).setWithCaveats(0, submission.as<wire::Submission>());
    now += duration{1};
    unsaved_.push_back({batch.done(), now});
    batches.push_back(unsaved_.back().batch);
    return apply(unsaved_.back());
  }

  search find(search walk) {
    while (!index_->advance(walk)) {
      index_->shed();
      load();
    }
    return walk;
  }

  /// Also lets the sweeper finish, if asked to.
  void checkpoint(bool sweep = true) {
    judge_->save_writers();
    ask(index_->take_checkpoint(at_));
    unsaved_.clear();
    for (bool busy = sweep; busy;) {
      outbox out{.self = tables_address};
      tables_->wake(out);
      busy = std::ranges::any_of(out.effects, [&](const effect::any& each) {
        const auto* wake = std::get_if<effect::wake_at>(&each);
        return wake != nullptr && wake->time <= out.now;
      });
    }
    index_->shed();
  }

  /// Loses all that is in memory, and replays what was not saved.
  void restart() {
    open();
    for (const hearing& batch : unsaved_) {
      apply(batch);
    }
  }

  message ask(const message& request) {
    outbox out{.self = tables_address};
    tables_->receive({{{}, role_kind::engine, test_color}, tables_address, request}, out);
    for (const auto& each : out.effects) {
      if (const auto* reply = std::get_if<effect::send>(&each)) {
        REQUIRE_FALSE(reply->body.is<wire::IndexFailed>());
        return reply->body;
      }
    }
    throw std::runtime_error{"the tables did not answer"};
  }

  void load() {
    const auto request = index_->take_load();
    REQUIRE(request);
    index_->install(ask(*request).as<wire::Loaded>());
    ++loads;
  }

  message manifest(std::uint32_t first = 0, std::uint32_t limit = 1'000'000) {
    draft<wire::ListManifest> request;
    request->initFrom().setColor(raw(test_color));
    request->getFrom().setTerm(raw(at_.term));
    request->setNumber(first);
    request->setLimit(limit);
    return ask(request.done());
  }

  /// Saves and sweeps, and then counts.
  std::size_t rows_of(row_kind kind) {
    checkpoint();
    std::size_t count = 0;
    bool more = true;
    for (std::uint32_t number = 0; more; ++number) {
      draft<wire::ReadIndex> request;
      request->setColor(raw(test_color));
      request->setPage(number);
      const message page = ask(request.done());
      for (const auto row : page.as<wire::IndexRows>().getRows()) {
        count += view_of(row.getKey()).starts_with(row_key(kind)) ? 1 : 0;
      }
      more = page.as<wire::IndexRows>().getMore();
    }
    return count;
  }

  seqnum position() const { return at_.position(); }
  const mark& at() const { return at_; }
  /// Valid until a restart.
  log_index& index() { return *index_; }

  /// In order, from number 1.
  std::vector<message> batches;
  std::size_t loads = 0;
  log_time now{std::chrono::hours{500'000}};

private:
  static constexpr address tables_address{{}, role_kind::tables};

  void open() {
    tables_.reset();
    tables_ = std::make_unique<tables>(store_, tuned_);
    at_ = mark_from(ask(draft<wire::Open>{}.done()).as<wire::Opened>().getStored().getMark());
    index_ = std::make_unique<log_index>(at_.position(), tuned_.index_cache_bytes);
    judge_ = std::make_unique<judge>(*index_);
  }

  std::vector<outcome> apply(hearing batch) {
    while (!judge_->proceed(batch, at_)) {
      load();
    }
    at_.progress = {++at_.cut};
    at_.time = batch.time;
    return batch.outcomes;
  }

  table_store& store_;
  tuning tuned_;
  std::unique_ptr<tables> tables_;
  std::unique_ptr<log_index> index_;
  std::unique_ptr<judge> judge_;
  mark at_;
  std::vector<hearing> unsaved_;
};

inline std::vector<seqnum> seqnums_in(const search& walk) {
  std::vector<seqnum> found;
  for (const run& each : walk.found) {
    for (std::uint32_t step = 0; step < each.count; ++step) {
      found.push_back(after(each.first, walk.reverse ? each.count - 1 - step : step));
    }
  }
  return found;
}

inline entry record_in(std::string book, std::vector<std::string> tags = {},
                       std::string data = "x") {
  return {std::vector<new_record>{{std::move(book), std::move(tags), std::move(data)}}};
}

}  // namespace quipu
