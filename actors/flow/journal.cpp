#include "actors/flow/journal.hpp"

#include <span>

namespace quipu::flow {
namespace {

constexpr std::size_t open_entry_bytes = 1_MiB;
/// Counting this and its tag twice for each event keeps an entry within its limits on both.
constexpr std::size_t event_overhead = 128;
constexpr std::size_t most_sealed = 32;

bool opens_body(const event& each) {
  const auto* opened = std::get_if<events::opened>(&each);
  return opened != nullptr && has_body(opened->kind) && opened->position > 0;
}

/// Calls `take` with as many items at a time as fit in a record. An item for which `is_apart` holds
/// never shares one with another such.
template <class Item, class Size, class Apart, class Take>
void in_records(std::span<Item> items, const Size& size, const Apart& is_apart, const Take& take) {
  while (!items.empty()) {
    std::size_t count = 1;
    std::size_t bytes = size(items.front());
    for (bool has_apart = is_apart(items.front()); count < items.size(); ++count) {
      bytes += size(items[count]);
      if (bytes > limits::record_bytes ||
          (is_apart(items[count]) && std::exchange(has_apart, true))) {
        break;
      }
    }
    take(items.first(count));
    items = items.subspan(count);
  }
}

}  // namespace

void journal::add(const run_ptr& target, event happened) {
  target->apply(happened);
  open_bytes_ += size_of(happened) + event_overhead + 2 * target->tag.size();
  if (target->unsaved.empty()) {
    touched_.push_back(target);
    target->unsaved.reserve(4);
  }
  target->unsaved.push_back(std::move(happened));
}

void journal::add_ending(const run& finished) {
  open_bytes_ += 2 * finished.tag.size();
  endings_[ended_tag(flow_in(finished.tag), finished.status)].emplace_back(id_in(finished.tag));
}

bool journal::is_full() const {
  return open_bytes_ + table_.changed_bytes() > open_entry_bytes;
}

void journal::end_decision() {
  if (is_full()) {
    seal();
  }
}

void journal::when_durable(std::function<void()> action) {
  if (has_open_work()) {
    waiting_.push_back(std::move(action));
  } else if (!sealed_.empty()) {
    sealed_.back().waiting.push_back(std::move(action));
  } else {
    action();
  }
}

// An entry that has yet to be sent checks the fence at no cost.
void journal::when_confirmed(const consistency& level, callback<void> action) {
  if (!touched_.empty() || std::holds_alternative<stale>(level)) {
    return when_durable([action = std::move(action)] { action({}); });
  }
  const auto on_fence = [this, action = std::move(action)](const result<page>& last) {
    if (!last) {
      action(fail(last.error()));
    } else if (last->records.empty() || last->records.front().seq != tenure_.fence()) {
      tenure_.end({error_code::unavailable, "another node has taken the workflows over"});
    } else {
      action({});
    }
  };
  when_durable([this, on_fence] {
    tenure_.log().read({.book = runs_book, .tag = fence_tag, .reverse = true, .limit = 1},
                       tenure_.context().now(), tenure_.guarded(on_fence));
  });
}

bool journal::is_crowded() const {
  return sealed_.size() >= most_sealed;
}

// Each step has a record of its own, whose seqnum is the step's.
void journal::seal_events(const run_ptr& target, batch& sealed) {
  std::vector<event> events = std::exchange(target->unsaved, {});
  in_records(
      std::span{events}, [](const event& each) { return size_of(each); }, opens_body,
      [&](std::span<event> part) {
        sealed.records.push_back({runs_book, {target->tag}, events_record(part)});
        sealed.runs.push_back({target, part.size() == events.size()
                                           ? std::move(events)
                                           : std::vector<event>{std::move_iterator{part.begin()},
                                                                std::move_iterator{part.end()}}});
      });
}

void journal::seal_rows(batch& sealed) {
  const bool has_room = open_bytes_ + table_.changed_bytes() < 2 * open_entry_bytes;
  std::vector<row_change> changes = table_.take_changes();
  if (has_room) {
    sealed.trim_table = table_.add_pass(changes, tenure_.written());
  }
  in_records(
      std::span{changes}, [](const row_change& each) { return size_of(each.key, each.value); },
      [](const row_change& /*each*/) { return false; },
      [&](std::span<row_change> part) {
        sealed.records.push_back({runs_book, {table_tag}, rows_record(part)});
      });
}

void journal::seal() {
  batch& sealed = sealed_.emplace_back();
  for (const run_ptr& each : std::exchange(touched_, {})) {
    seal_events(each, sealed);
  }
  for (const auto& [tag, ids] : std::exchange(endings_, {})) {
    sealed.records.push_back({runs_book, {tag}, ended_record(ids)});
  }
  seal_rows(sealed);
  if (sealed.records.empty()) {
    sealed.records.push_back({runs_book, {table_tag}, rows_record({})});
  }
  sealed.waiting = std::exchange(waiting_, {});
  open_bytes_ = 0;
}

void journal::flush() {
  if (writing_ || tenure_.ending() || (sealed_.empty() && !has_open_work())) {
    return;
  }
  if (sealed_.empty()) {
    seal();
  }
  writing_ = true;
  entry next{std::move(sealed_.front().records)};
  // On full disks there are only decisions from before, and changes of retention.
  next.frees_space = !tenure_.check_space();
  tenure_.append(std::move(next), [this](const result<receipt>& outcome) {
    outcome ? finish(outcome->seq) : tenure_.end(outcome.error());
  });
}

void journal::finish(seqnum first) {
  batch saved = std::move(sealed_.front());
  sealed_.pop_front();
  writing_ = false;
  seqnum record = first;
  for (auto& [target, events] : saved.runs) {
    for (event& each : events) {
      target->place(std::move(each), record);
    }
    record = after(record);
    on_saved(target);
  }
  if (saved.trim_table) {
    // If this fails, the next pass trims as much and more.
    tenure_.log().append({trim{runs_book, table_tag, *saved.trim_table}}, tenure_.context().now(),
                         [](const result<receipt>& /*trimmed*/) {});
  }
  for (const auto& action : saved.waiting) {
    action();
  }
}

}  // namespace quipu::flow
