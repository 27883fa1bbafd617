#include "messages/store/script.hpp"

#include <map>

#include <fmt/format.h>

#include "messages/failure.hpp"
#include "messages/queue/in_transaction.hpp"
#include "messages/store/chaining.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/outcomes.hpp"

namespace quipu::stores {
namespace {

constexpr unsigned most_attempts = 64;

using shared_script = std::shared_ptr<const script>;

/// What the steps will read of the snapshot, in as few requests as it takes.
std::vector<get_request> reads_of(const script& asked) {
  std::map<transaction::name, bool> is_read;
  for (const step& each : asked.steps) {
    if (const auto* got = std::get_if<get_step>(&each)) {
      is_read.try_emplace({got->store, got->key}, true);
    } else if (const auto* checked = std::get_if<check_step>(&each)) {
      is_read.try_emplace({checked->store, checked->key}, true);
    } else if (const auto* write = std::get_if<write_request>(&each)) {
      is_read.try_emplace({write->store, write->key},
                          is_patch(write->change.kind) || write->condition.is_set());
    }
  }
  std::vector<get_request> reads;
  for (const auto& [which, needed] : is_read) {
    if (!needed || !check_object(which.first, which.second)) {
      continue;
    }
    if (reads.empty() || reads.back().store != which.first ||
        reads.back().keys.size() == most_objects) {
      reads.push_back({which.first});
    }
    reads.back().keys.push_back(which.second);
  }
  return reads;
}

/// Runs a script's steps once. Without `will_commit`, it stops short of the acknowledgements.
class performance : public std::enable_shared_from_this<performance> {
public:
  performance(session& log, shared_script asked, const transaction_options& options,
              bool will_commit, callback<script_outcome> done)
      : log_{log},
        asked_{std::move(asked)},
        work_{std::make_shared<transaction>(options)},
        will_commit_{will_commit},
        done_{std::move(done)},
        unread_{reads_of(*asked_)} {}

  // A step may end before it returns, so they are started from a loop and not from each other.
  void proceed() {
    if (std::exchange(looping_, true)) {
      return;
    }
    while (done_ && !std::exchange(busy_, true)) {
      start_next();
    }
    looping_ = false;
  }

private:
  void start_next() {
    if (!unread_.empty()) {
      get_request read = std::move(unread_.back());
      unread_.pop_back();
      work_->get(log_, std::move(read), [self = shared_from_this()](const auto& page) {
        self->end_one(page.and_then([&](const object_page& got) { return self->count(got); }));
      });
    } else if (outcome_.results.size() < asked_->steps.size()) {
      std::visit([&](const auto& each) { start(each); }, asked_->steps[outcome_.results.size()]);
    } else {
      work_->prepare(log_, [self = shared_from_this()](result<commit_parts> parts) {
        parts ? self->add_acks(std::move(*parts)) : self->end_one(fail(parts.error()));
      });
    }
  }

  void start(const get_step& get) { work_->get(log_, {get.store, {get.key}}, page_keeper()); }
  void start(const list_request& listing) { work_->list(log_, listing, page_keeper()); }
  void start(const ack_step& /*comes_last*/) { end_step(step_result{}); }
  void start(const new_record& added) { end_step(step_result{.place = work_->add({{added}})}); }

  void start(const check_step& check) {
    work_->check(log_, check.store, check.key, check.expected, object_keeper(false));
  }

  void start(const write_request& write) {
    work_->write(log_, write, object_keeper(is_patch(write.change.kind)));
  }

  void start(const push_step& push) {
    commit_parts parts;
    end_step(queues::add_push(parts, push.queue, push.message, asked_->producer).map([&] {
      return step_result{.place = work_->add(std::move(parts))};
    }));
  }

  callback<object_page> page_keeper() {
    return [self = shared_from_this()](result<object_page> page) {
      self->end_step(
          std::move(page).map([](object_page got) { return step_result{std::move(got)}; }));
    };
  }

  callback<object> object_keeper(bool is_shown) {
    return [self = shared_from_this(), is_shown](result<object> found) {
      self->end_step(std::move(found).map([&](object got) {
        step_result made;
        made.page.objects.assign(is_shown ? 1 : 0, got);
        return made;
      }));
    };
  }

  result<> count(const object_page& page) {
    for (const object& each : page.objects) {
      bytes_ += each.key.size() + each.value.size() + sizeof(object);
    }
    if (bytes_ > script::most_bytes) {
      return fail(error_code::too_large,
                  fmt::format("a transaction reads and patches over {} bytes", script::most_bytes));
    }
    return {};
  }

  void end_step(result<step_result> made) {
    if (made) {
      return end_one(count(outcome_.results.emplace_back(std::move(*made)).page));
    }
    if (asked_->steps.size() > 1) {
      made.error().message.insert(0, fmt::format("steps[{}]: ", outcome_.results.size()));
    }
    end_one(fail(std::move(made.error())));
  }

  void end_one(result<> outcome) {
    busy_ = false;
    outcome ? proceed() : std::exchange(done_, nullptr)(fail(std::move(outcome.error())));
  }

  // Their records come last, so that a repeat can find the others' places without them.
  void add_acks(commit_parts parts) {
    outcome_.parts = std::move(parts);
    const auto add_one = [&](std::size_t index, callback<void> added) {
      const auto* ack = std::get_if<ack_step>(&asked_->steps[index]);
      if (ack == nullptr || !will_commit_) {
        return added({});
      }
      auto keep = [self = shared_from_this()](commit_parts more, auto kept) {
        self->outcome_.parts.add(std::move(more));
        kept({});
      };
      queues::add_ack(log_, ack->queue, ack->receipt,
                      or_fail<commit_parts>(std::move(added), keep));
    };
    all_of(asked_->steps.size(), add_one, [self = shared_from_this()](const result<>& added) {
      std::exchange(self->done_, nullptr)(added.map([&] { return self->conclusion(); }));
    });
  }

  script_outcome conclusion() {
    for (std::size_t index = 0; index < asked_->steps.size(); ++index) {
      if (const auto* write = std::get_if<write_request>(&asked_->steps[index])) {
        outcome_.results[index].place = work_->places().at({write->store, write->key});
      }
    }
    outcome_.snapshot = work_->snapshot();
    outcome_.ticket = log_.position();
    return std::move(outcome_);
  }

  session& log_;
  shared_script asked_;
  std::shared_ptr<transaction> work_;
  bool will_commit_;
  callback<script_outcome> done_;
  std::vector<get_request> unread_;
  script_outcome outcome_;
  std::size_t bytes_ = 0;
  bool looping_ = false;
  bool busy_ = false;
};

// All that the first request read was still so where it landed, unless it named its own snapshot.
void perform_again(session& log, const shared_script& asked, seqnum landed,
                   callback<script_outcome> done) {
  transaction_options then{.snapshot = asked->options.snapshot};
  const auto lists = [](const step& each) { return std::holds_alternative<list_request>(each); };
  if (!then.snapshot && (!reads_of(*asked).empty() || std::ranges::any_of(asked->steps, lists))) {
    then.snapshot = before(landed);
  }
  std::make_shared<performance>(log, asked, then, false, std::move(done))->proceed();
}

bool has_expired(const result<script_outcome>& outcome) {
  return !outcome && outcome.error().code == error_code::trimmed;
}

void recount(session& log, const shared_script& asked, const receipt& first,
             callback<script_outcome> done) {
  auto answer = [asked, first, done = std::move(done)](result<script_outcome> again) {
    if (has_expired(again)) {
      again = script_outcome{.snapshot = asked->options.snapshot};
    }
    if (again) {
      again->committed = first;
      again->ticket = first.ticket;
    }
    done(again ? std::move(again) : fail(unknown_after(again.error())));
  };
  recall_results(
      log, asked, first.seq,
      [&log, asked, seq = first.seq, answer = std::move(answer)](result<script_outcome> kept) {
        has_expired(kept) ? perform_again(log, asked, seq, answer) : answer(std::move(kept));
      });
}

// The steps may have failed only because the first request with this key has taken effect.
void refuse_unless_repeated(session& log, const shared_script& asked, const error& why,
                            callback<script_outcome> done) {
  if (asked->idempotency_key.empty() || asked->dry_run) {
    return done(fail(why));
  }
  auto judge = [&log, asked, why](const std::optional<receipt>& first, auto judged) {
    first ? recount(log, asked, *first, std::move(judged)) : judged(fail(why));
  };
  log.recall(asked->idempotency_key, asked->fingerprint, log.now(),
             or_fail<std::optional<receipt>>(std::move(done), std::move(judge)));
}

void attempt(session& log, const shared_script& asked, unsigned number,
             callback<script_outcome> done);

void commit_attempt(session& log, const shared_script& asked, unsigned number,
                    script_outcome prepared, callback<script_outcome> done) {
  entry keyed{.idempotency_key = asked->idempotency_key, .fingerprint = asked->fingerprint};
  commit_parts parts = std::exchange(prepared.parts, {});
  add_results(parts, *asked, prepared);
  auto settle = [&log, asked, number, prepared = std::move(prepared),
                 done = std::move(done)](result<receipt> outcome) mutable {
    if (outcome && outcome->repeated) {
      recount(log, asked, *outcome, std::move(done));
    } else if (outcome) {
      prepared.ticket = outcome->ticket;
      prepared.committed = std::move(*outcome);
      done(std::move(prepared));
    } else if (outcome.error() == conflict() && !asked->options.snapshot) {
      attempt(log, asked, number + 1, std::move(done));
    } else {
      done(fail(std::move(outcome.error())));
    }
  };
  commit(log, std::move(parts), std::move(keyed), std::move(settle));
}

// A write is decided on the latest state, so that a lagging node never refuses one wrongly.
transaction_options options_for(const script& asked) {
  const auto only_reads = [](const step& each) {
    return std::holds_alternative<get_step>(each) || std::holds_alternative<list_request>(each) ||
           std::holds_alternative<check_step>(each);
  };
  if (asked.options.snapshot) {
    return asked.options;
  }
  const bool writes = !asked.dry_run && !std::ranges::all_of(asked.steps, only_reads);
  return {.consistency = writes ? latest{} : asked.options.consistency};
}

void attempt(session& log, const shared_script& asked, unsigned number,
             callback<script_outcome> done) {
  if (number > most_attempts) {
    return done(fail(error_code::overloaded,
                     fmt::format("other writers got in first {} times in a row, and nothing was "
                                 "written: pause, and try again",
                                 most_attempts)));
  }
  prepare(log, asked,
          [&log, asked, number, done = std::move(done)](result<script_outcome> prepared) {
            if (has_expired(prepared) && !asked->options.snapshot) {
              attempt(log, asked, number + 1, done);
            } else if (!prepared) {
              refuse_unless_repeated(log, asked, prepared.error(), done);
            } else if (asked->dry_run) {
              done(std::move(prepared));
            } else {
              commit_attempt(log, asked, number, std::move(*prepared), done);
            }
          });
}

}  // namespace

void prepare(session& log, std::shared_ptr<const script> asked, callback<script_outcome> done) {
  if (asked->steps.size() > script::most_steps) {
    return done(
        fail(error_code::too_large,
             fmt::format("a transaction is over the limit of {} steps", script::most_steps)));
  }
  const transaction_options options = options_for(*asked);
  const bool will_commit = !asked->dry_run;
  std::make_shared<performance>(log, std::move(asked), options, will_commit, std::move(done))
      ->proceed();
}

void run(session& log, const std::shared_ptr<const script>& asked, callback<script_outcome> done) {
  attempt(log, asked, 1, std::move(done));
}

}  // namespace quipu::stores
