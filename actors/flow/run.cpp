#include "actors/flow/run.hpp"

namespace quipu::flow {
namespace {

constexpr std::size_t kept_history_bytes = 128_KiB;

class folder {
public:
  explicit folder(run_state& state) : run_{state} {}

  void operator()(const events::started& /*again*/) const {}

  void operator()(const events::opened& each) const {
    if (each.position == run_.operations.size()) {
      run_.operations.push_back({each});
      run_.open.insert(each.position);
      run_.open_bytes += each.value.size();
      run_.unwinding |= each.kind == operation_kind::undo;
      run_.bytes += sizeof(operation) + each.name.size() + each.key.size();
      note_progress();
    }
  }

  void operator()(const events::run& each) const {
    if (operation* found = open_at(each.position)) {
      found->status = run_status::running;
      found->tries = each.number;
      run_.actionable = run_.events;
    }
  }

  void operator()(const events::wait& each) const {
    if (operation* found = open_at(each.position)) {
      found->status = run_status::waiting;
      found->opened.due = each.due;
      note_error(*found, each.why);
      note_progress();
    }
  }

  void operator()(const events::done& each) const {
    if (operation* found = open_at(each.position)) {
      if (found->opened.kind == operation_kind::signal) {
        consume_signal(found->opened.name);
      }
      close(*found, run_status::done);
    }
  }

  void operator()(const events::failed& each) const {
    if (operation* found = open_at(each.position)) {
      note_error(*found, each.why);
      close(*found, run_status::failed);
    }
  }

  void operator()(const events::attempted& each) const {
    run_.status = run_status::running;
    run_.version = each.version;
    run_.updated = each.time;
    ++run_.attempts;
    run_.execution = each.continues ? run_.execution : run_.attempts;
  }

  void operator()(const events::moved& each) const {
    const bool waits = each.status == run_status::waiting;
    if (!each.why.empty()) {
      run_.error = each.why;
      run_.crashes += waits ? 1 : 0;
    } else if (each.status != run_status::pending) {
      note_progress();
    }
    run_.status = each.status;
    run_.waiting_since = run_.events;
    run_.retry_at = each.due;
    run_.result = each.value;
    run_.ticket = each.ticket;
    run_.version = each.version.empty() ? run_.version : each.version;
    run_.updated = each.time;
  }

  void operator()(const events::signalled& each) const {
    run_.inbox.push_back(each);
    run_.inbox_bytes += each.value.size();
    run_.signal_tokens.insert(each.token);
    run_.bytes += 2 * sizeof(std::string) + each.token.size();
  }

  void operator()(const events::cancelled& /*each*/) const { run_.cancelled = true; }

  void operator()(const events::applied& each) const {
    if (operation* found = open_at(each.position)) {
      found->applied = each.value;
    }
  }

private:
  operation* open_at(std::uint32_t position) const {
    return run_.open.contains(position) ? &run_.operations[position] : nullptr;
  }

  void note_progress() const {
    run_.crashes = 0;
    run_.error = {};
  }

  void note_error(operation& failing, const fault& why) const {
    run_.bytes += why.message.size() - failing.error.message.size();
    failing.error = why;
  }

  // An operation that timed out found no signal of its name.
  void consume_signal(const std::string& name) const {
    if (const auto first = std::ranges::find(run_.inbox, name, &events::signalled::name);
        first != run_.inbox.end()) {
      run_.inbox_bytes -= first->value.size();
      run_.inbox.erase(first);
    }
  }

  void close(operation& ended, run_status status) const {
    ended.status = status;
    run_.open.erase(ended.opened.position);
    run_.open_bytes -= ended.opened.value.size();
    run_.actionable = run_.events;
    std::string{}.swap(ended.opened.value);
    std::string{}.swap(ended.applied);
  }

  run_state& run_;
};

}  // namespace

void history::add(event visible, seqnum record) {
  if (marks_.empty() || marks_.back().record != record) {
    marks_.push_back({size(), record});
  }
  if (auto* opened = std::get_if<events::opened>(&visible)) {
    std::string{}.swap(opened->value);
  }
  kept_bytes_ += size_of(kept_.emplace_back(std::move(visible)));
  while (kept_bytes_ > kept_history_bytes &&
         kept_bytes_ - size_of(kept_.front()) > kept_history_bytes) {
    kept_bytes_ -= size_of(kept_.front());
    kept_.pop_front();
    ++first_kept_;
  }
}

history::mark history::find(std::uint32_t number) const {
  return *std::prev(std::ranges::upper_bound(marks_, number, {}, &mark::first));
}

void run_state::apply(const event& happened) {
  events += is_visible(happened) ? 1 : 0;
  if (exists()) {
    if (!is_final(status)) {
      std::visit(folder{*this}, happened);
    }
  } else if (const auto* first = std::get_if<events::started>(&happened)) {
    origin = events::started{.key = first->key,
                             .token = first->token,
                             .parent = first->parent,
                             .position = first->position,
                             .transaction = first->transaction,
                             .time = first->time};
    version = first->version;
    updated = first->time;
  }
}

bool run_state::has_running(operation_kind kind) const {
  return std::ranges::any_of(open, [&](std::uint32_t position) {
    const operation& each = operations[position];
    return each.status == run_status::running && each.opened.kind == kind;
  });
}

// The record that starts a run stands for its first step's, which may then begin at once.
void run::place(event durable, seqnum record) {
  if (origin && origin->seq == no_seqnum) {
    origin->seq = record;
  }
  if (const auto* opened = std::get_if<events::opened>(&durable);
      opened != nullptr && opened->position < operations.size() && has_body(opened->kind)) {
    operations[opened->position].seq = opened->position == 0 ? started().seq : record;
  }
  if (const auto* moved = std::get_if<events::moved>(&durable)) {
    is_closed |= is_final(moved->status);
  } else if (is_visible(durable)) {
    history.add(std::move(durable), record);
  }
}

}  // namespace quipu::flow
