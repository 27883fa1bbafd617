#include "actors/flow/effects.hpp"

#include "messages/flow/codec.hpp"
#include "messages/queue/in_transaction.hpp"
#include "messages/store/transaction.hpp"

namespace quipu::flow {
namespace {

using namespace std::chrono_literals;

constexpr duration outage_pause = 500ms;
constexpr duration longest_conflict_pause = 10ms;

bool is_patch(operation_kind kind) {
  return kind == operation_kind::patch || kind == operation_kind::merge;
}

/// Empty if it need not wait for its turn.
std::string turn_of(const events::opened& effect) {
  const bool takes_turns =
      is_patch(effect.kind) || (is_on_object(effect.kind) && !effect.transaction.empty());
  return takes_turns ? effect.name + '/' + effect.key : "";
}

stores::write_request write_for(const events::opened& effect) {
  using enum stores::change_kind;
  const auto kind = effect.kind == operation_kind::patch   ? json_patch
                    : effect.kind == operation_kind::merge ? merge_patch
                    : effect.value.empty()                 ? remove
                                                           : put;
  return {effect.name, effect.key, {kind, effect.value}};
}

std::string result_of(operation_kind kind, std::string document) {
  const bool shows_it = kind == operation_kind::get || is_patch(kind);
  return shows_it && !document.empty() ? std::move(document) : "null";
}

/// The operation that leaves an object as `document`, or, if nothing has been `written`, reads it.
cell_row cell_of(const events::opened& effect, std::string document, seqnum version, bool written) {
  return {std::make_shared<events::opened>(
              events::opened{.kind = written ? operation_kind::put : operation_kind::get,
                             .name = effect.name,
                             .key = effect.key,
                             .value = std::move(document),
                             .transaction = effect.transaction}),
          version};
}

}  // namespace

template <class T, class Then>
callback<T> effects::unless_failed(const job_ptr& task, Then then) {
  return tenure_.guarded([this, task, then = std::move(then)](result<T> reply) mutable {
    reply ? then(std::move(*reply)) : handle_error(task, reply.error());
  });
}

// Until the operation is durable, a replay could make another one at its position.
void effects::start(const run_ptr& owner, const events::opened& effect,
                    std::function<void(outcome)> done) {
  const auto task = std::make_shared<job>(job{owner, effect, std::move(done)});
  tenure_.after_pause(duration::zero(), [this, task] {
    journal_.when_durable([this, task] {
      const std::string turn = turn_of(task->effect);
      if (!turn.empty()) {
        turns_[turn].push_back(task);
      }
      if (turn.empty() || turns_[turn].size() == 1) {
        attempt(task);
      }
    });
  });
}

void effects::attempt(const job_ptr& task) {
  const events::opened& effect = task->effect;
  task->work = std::make_shared<stores::transaction>();
  if (effect.transaction.empty()) {
    perform(task, effect, [this, task](std::string document, seqnum /*version*/) {
      commit(task, result_of(task->effect.kind, std::move(document)));
    });
  } else if (transactions_.find(effect.transaction) == nullptr) {
    finish(task, tl::unexpected{conflict()});
  } else if (effect.kind == operation_kind::commit) {
    replay_cells(task, transactions_.cells(effect.transaction), 0);
  } else if (is_on_object(effect.kind)) {
    hold_back(task);
  } else {
    keep(task, {std::make_shared<events::opened>(effect)}, "null");
  }
}

void effects::perform(const job_ptr& task, const events::opened& effect,
                      std::function<void(std::string, seqnum)> then) {
  session& log = tenure_.log();
  const auto with_object = [then](stores::object found) {
    const seqnum version = found.exists() ? found.version : no_seqnum;
    then(std::move(found.value), version);
  };
  const auto with_parts = unless_failed<commit_parts>(task, [task, then](commit_parts parts) {
    task->work->add(std::move(parts));
    then("", no_seqnum);
  });
  if (effect.kind == operation_kind::get) {
    task->work->get(
        log, {effect.name, {effect.key}},
        unless_failed<stores::object_page>(task, [with_object](stores::object_page found) {
          with_object(std::move(found.objects.at(0)));
        }));
  } else if (effect.kind == operation_kind::push) {
    commit_parts parts;
    with_parts(
        queues::add_push(parts, effect.name, {effect.value}, ticket_from(effect.ticket)).map([&] {
          return std::move(parts);
        }));
  } else if (effect.kind != operation_kind::ack) {
    task->work->write(log, write_for(effect), unless_failed<stores::object>(task, with_object));
  } else if (const auto held = queues::lease_receipt::parse(effect.key)) {
    queues::add_ack(log, effect.name, *held, with_parts);
  } else {
    handle_error(task, held.error());
  }
}

// The store's own transaction applies the operation to what the cell holds, and is then dropped.
void effects::hold_back(const job_ptr& task) {
  const auto apply = [this, task](seqnum version, bool was_written) {
    perform(task, task->effect, [=, this](std::string document, seqnum /*own*/) {
      const events::opened& effect = task->effect;
      const bool written = was_written || effect.kind != operation_kind::get;
      cell_row cell = cell_of(effect, document, version, written);
      keep(task, std::move(cell), result_of(effect.kind, std::move(document)));
    });
  };
  if (const cell_row* found = transactions_.cell_for(task->effect)) {
    const bool written = found->effect->kind != operation_kind::get;
    perform(task, *cell_of(task->effect, found->effect->value, {}, true).effect,
            [apply, version = found->version, written](const std::string&, seqnum) {
              apply(version, written);
            });
  } else {
    perform(task, *cell_of(task->effect, "", {}, false).effect,
            [apply](const std::string&, seqnum version) { apply(version, false); });
  }
}

void effects::keep(const job_ptr& task, cell_row cell, std::string value) {
  if (transactions_.find(task->effect.transaction) == nullptr) {
    finish(task, tl::unexpected{conflict()});
  } else if (const auto kept = transactions_.keep(std::move(cell))) {
    finish(task, std::move(value));
  } else {
    handle_error(task, kept.error());
  }
}

// Locks keep other flows' transactions away. The versions show whether anybody else has written.
void effects::replay_cells(const job_ptr& task, std::vector<cell_row> cells, std::size_t next) {
  if (next == cells.size()) {
    return commit(task, "null");
  }
  const cell_row cell = cells[next];
  auto go_on = [this, task, cells = std::move(cells), next](const std::string&, seqnum) {
    replay_cells(task, cells, next + 1);
  };
  if (!is_on_object(cell.effect->kind)) {
    return perform(task, *cell.effect, std::move(go_on));
  }
  perform(task, *cell_of(*cell.effect, "", {}, false).effect,
          [this, task, cell, go_on = std::move(go_on)](const std::string&, seqnum version) {
            if (version == cell.version) {
              perform(task, *cell.effect, go_on);
            } else {
              finish(task, tl::unexpected{conflict()});
            }
          });
}

void effects::commit(const job_ptr& task, std::string value) {
  const auto append = [this, task, value = std::move(value)](commit_parts parts) {
    if (parts.records.empty()) {
      return finish(task, value);
    }
    const event applied = events::applied{task->effect.position, value};
    parts.records.push_back({runs_book, {task->owner->tag}, events_record({&applied, 1})});
    tenure_.append(
        {std::move(parts.records), std::move(parts.guards)},
        [this, task, value](const result<receipt>& written) {
          if (written) {
            finish(task, value);
          } else if (written.error().code == error_code::condition_failed) {
            const duration pause{tenure_.context().random() % longest_conflict_pause.count()};
            tenure_.after_pause(pause, [this, task] { attempt(task); });
          } else {
            handle_error(task, written.error());
          }
        });
  };
  task->work->prepare(tenure_.log(), unless_failed<commit_parts>(task, append));
}

void effects::handle_error(const job_ptr& task, const error& why) {
  using enum error_code;
  const std::array lasting{invalid, absent, condition_failed, too_large, refused};
  if (why != stores::conflict() && std::ranges::find(lasting, why.code) != lasting.end()) {
    finish(task, tl::unexpected{fault_of(why)});
  } else {
    tenure_.after_pause(outage_pause, [this, task] { attempt(task); });
  }
}

void effects::finish(const job_ptr& task, outcome ended) {
  task->done(std::move(ended));
  const auto turn = turns_.find(turn_of(task->effect));
  if (turn == turns_.end()) {
    return;
  }
  turn->second.pop_front();
  if (turn->second.empty()) {
    turns_.erase(turn);
  } else {
    tenure_.after_pause(duration::zero(), [this, next = turn->second.front()] { attempt(next); });
  }
}

}  // namespace quipu::flow
