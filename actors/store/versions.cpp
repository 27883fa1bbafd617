#include <algorithm>

#include "actors/store/answers.hpp"

namespace quipu::stores {
namespace {

/// A long wait is made of these, so a caller that has gone leaves no query behind for long.
constexpr duration longest_wait = std::chrono::seconds{10};

/// A version is a record that changed its object. Each is found by replaying from just before it,
/// since only that tells a deletion from one that had nothing to delete.
class version_finder : public std::enable_shared_from_this<version_finder> {
public:
  version_finder(versions_request request, reading job, incoming_call call)
      : request_{std::move(request)}, job_{std::move(job)}, call_{std::move(call)} {}

  void search() {
    if (request_.after < job_.store->info().horizon) {
      return catch_up(job_.store->info().horizon);
    }
    if (request_.after >= job_.at) {
      return finish_or_wait();
    }
    job_.store->around.read(heads(), [self = shared_from_this()](result<page> found) {
      self->job_.store->confirm(self->request_.after,
                                [self, found = std::move(found)](const result<>& kept) {
                                  if (!kept && kept.error().code == error_code::trimmed) {
                                    self->search_afresh();
                                  } else if (!kept || !found) {
                                    self->job_.done(fail(kept ? found.error() : kept.error()));
                                  } else {
                                    self->look_up(*found);
                                  }
                                });
    });
  }

private:
  query heads() const {
    return {.book = job_.store->book,
            .tag = object_tag(request_.key),
            .from = after(request_.after),
            .to = job_.at,
            .limit = request_.limit - static_cast<std::uint32_t>(found_.size()),
            .heads_only = true};
  }

  void search_afresh() {
    job_.at = job_.store->around.position();
    job_.store->refresh([self = shared_from_this()](const result<>& fresh) {
      fresh ? self->search() : self->job_.done(fail(fresh.error()));
    });
  }

  // A caller whose version was still the object's at the horizon has missed nothing.
  void catch_up(seqnum horizon) {
    job_.source.state_at(
        job_.store, request_.key, horizon,
        [self = shared_from_this(), horizon](result<view> state) {
          seqnum& cursor = self->request_.after;
          if (!state) {
            return self->job_.done(fail(state.error()));
          }
          if (cursor != no_seqnum && (!state->value || state->changed > cursor)) {
            return self->job_.done(
                self->job_.store->check_kept(cursor).map([&] { return self->reply(); }));
          }
          if (cursor == no_seqnum && state->value) {
            self->found_.push_back({self->request_.key, horizon, std::move(*state)});
          }
          cursor = horizon;
          self->found_.size() < self->request_.limit ? self->search() : self->finish_or_wait();
        });
  }

  void look_up(const page& heads) {
    std::vector<sought> items{{request_.key, request_.after}};
    for (const record& each : heads.records) {
      items.push_back({request_.key, each.seq, {.time = each.time}});
    }
    const seqnum searched = std::min(job_.at, before(heads.next.value()));
    find_states(job_, items, true, page_bytes,
                [self = shared_from_this(), items, searched](result<std::vector<sought>> states) {
                  states ? self->take(*states, items, searched)
                         : self->job_.done(fail(states.error()));
                });
  }

  void take(const std::vector<sought>& states, const std::vector<sought>& heads, seqnum searched) {
    for (std::size_t index = 1; index < states.size(); ++index) {
      const auto& [key, seq, state] = states[index];
      if (state.value ? state.changed == seq : states[index - 1].found.value != nullptr) {
        found_.push_back(
            {key, seq, {.changed = seq, .time = heads[index].found.time, .value = state.value}});
      }
    }
    request_.after = states.size() == heads.size() ? searched : states.back().at;
    found_.empty() && call_.is_open() ? search() : finish_or_wait();
  }

  // Each wait is shorter than the history, so that the cursor stays ahead of the horizon.
  void finish_or_wait() {
    const duration left = call_.wait_until - job_.store->around.context.now();
    if (!found_.empty() || left <= duration::zero() || !call_.is_open()) {
      return job_.done(reply());
    }
    query first_new = heads();
    first_new.to.reset();
    first_new.limit = 1;
    first_new.wait = std::min({left, longest_wait, job_.store->info().settings.history / 2});
    job_.store->around.read(first_new, [self = shared_from_this()](const result<page>& woken) {
      woken || woken.error().code == error_code::trimmed ? self->search_afresh()
                                                         : self->job_.done(fail(woken.error()));
    });
  }

  message reply() const { return objects_reply(found_, request_.after); }

  versions_request request_;
  reading job_;
  incoming_call call_;
  std::vector<sought> found_;
};

}  // namespace

void answer(const versions_request& request, reading job, const incoming_call& call) {
  std::make_shared<version_finder>(request, std::move(job), call)->search();
}

}  // namespace quipu::stores
