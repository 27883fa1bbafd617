#include "actors/flow/dispatcher.hpp"

#include "actors/flow/settings.hpp"
#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

constexpr duration keeping_patience = std::chrono::milliseconds{200};
constexpr duration worker_memory = std::chrono::minutes{1};
constexpr std::size_t most_workers = 4096;
constexpr std::size_t most_running = 100'000;
constexpr std::size_t most_loads_for_poll = 64;
constexpr std::size_t poll_history_bytes = 2_MiB;

/// An execution that an endpoint keeps can be continued through any node.
std::string keeper_name(const exchange& asked) {
  return asked.calls_endpoints ? "an endpoint" : asked.worker;
}

attempt_id attempt_of(const run& held) {
  return {std::string{flow_in(held.tag)}, std::string{id_in(held.tag)}, held.started().key,
          held.attempts};
}

}  // namespace

dispatcher::poll::poll(const incoming_call& call, exchange request, dispatcher& owner)
    : dispatch_reply{call, owner.journal_, owner.runs_},
      asked{std::move(request)},
      timeout{owner.tenure_} {
  for (const offer& each : asked.flows) {
    sources.push_back({lane_name(each.name, each.version), each.version});
    if (!each.draining && !each.version.empty()) {
      sources.push_back({lane_name(each.name, ""), each.version});
    }
  }
}

dispatcher::dispatcher(tenure& term, const table& rows, journal& decisions, run_cache& runs,
                       schedule& times, decider& rules)
    : tenure_{term},
      table_{rows},
      journal_{decisions},
      runs_{runs},
      schedule_{times},
      decider_{rules} {}

void dispatcher::take(const incoming_call& call, exchange asked) {
  asked.reports.empty() ? take_poll(call, std::move(asked)) : take_reports(call, std::move(asked));
}

void dispatcher::take_reports(const incoming_call& call, exchange asked) {
  const auto reply = std::make_shared<dispatch_reply>(call, journal_, runs_);
  const auto shared = std::make_shared<exchange>(std::move(asked));
  reply->parcels.resize(shared->reports.size());
  for (std::size_t index = 0; index < shared->reports.size(); ++index) {
    const attempt_id& of = shared->reports[index].of;
    reply->hold();
    runs_.with(run_tag(of.flow, of.run),
               [this, reply, shared, index](const result<run_ptr>& found) {
                 if (!found) {
                   return reply->call().answer(fail(found.error()));
                 }
                 reply->parcels[index].source = *found;
                 take_report(reply->parcels[index], keeper_name(*shared), shared->reports[index]);
                 reply->release();
               });
  }
  reply->release();
}

void dispatcher::take_report(dispatch_reply::parcel& answer, const std::string& from,
                             report& told) {
  run& target = *answer.source;
  if (holds(told.of, target)) {
    target.worker = from;
    target.told = UINT32_MAX;
    decider_.take(answer.source, told);
    target.told = target.events;
  }
  answer.told = {.to = std::move(told.of), .from = std::min(told.seen, target.history.size())};
}

void dispatcher::take_poll(const incoming_call& call, exchange asked) {
  const auto admitted = admit(asked);
  if (!admitted) {
    return call.answer(fail(admitted.error()));
  }
  worker& polling = **admitted;
  if (polling.waiting) {
    polling.waiting->call().answer(encode(exchange_reply{}));
  }
  polling.heard = call.wait_until;
  polling.waiting = std::make_shared<poll>(call, std::move(asked), *this);
  // The next dispatch answers a poll whose time is up, so the alarm only has to wake the actor.
  polling.waiting->timeout.set(call.wait_until, [] {});
}

auto dispatcher::admit(const exchange& asked) -> result<worker*> {
  if (const auto known = workers_.find(asked.worker); known != workers_.end()) {
    return &known->second;
  }
  std::erase_if(workers_, [&](const auto& each) {
    return !each.second.waiting && each.second.kept.empty() &&
           each.second.heard + worker_memory < tenure_.context().now();
  });
  if (workers_.size() >= most_workers) {
    return fail(error_code::overloaded, "too many workers have polled in the last minute");
  }
  for (const offer& each : asked.flows) {
    retry_halted(each, asked.worker);
  }
  return &workers_[asked.worker];
}

void dispatcher::retry_halted(const offer& fresh, const std::string& worker) {
  const std::string prefix = run_tag(fresh.name, "");
  const auto& halted = schedule_.halted();
  for (auto tag = halted.lower_bound(prefix); tag != halted.end() && tag->starts_with(prefix);
       ++tag) {
    const std::string& version = table_.find<run_row>(*tag)->version;
    if (version == fresh.version || (version.empty() && !fresh.draining)) {
      halted_retries_[*tag] = worker;
    }
  }
}

void dispatcher::note(const run_ptr& settled) {
  const bool has_news = settled->status == run_status::running && settled->events > settled->told;
  const bool is_wanted = settled->status == run_status::pending && settled->kept;
  const auto owner = has_news || is_wanted ? workers_.find(settled->worker) : workers_.end();
  if (owner == workers_.end()) {
    return;
  }
  if (has_news) {
    owner->second.news.insert(settled->tag);
    return;
  }
  schedule_.withhold(settled->tag);
  owner->second.kept.insert(settled->tag);
  if (!std::exchange(is_keeping_, true)) {
    tenure_.after_pause(keeping_patience, [this] { stop_keeping(); });
  }
}

void dispatcher::stop_keeping() {
  is_keeping_ = false;
  for (auto& [name, each] : workers_) {
    for (const std::string& tag : std::exchange(each.kept, {})) {
      schedule_.put_back(tag);
    }
  }
}

void dispatcher::dispatch() {
  while (!halted_retries_.empty() && !runs_.is_busy() && !journal_.is_crowded()) {
    const auto next = halted_retries_.extract(halted_retries_.begin());
    runs_.with(next.key(), [this, worker = next.mapped()](const result<run_ptr>& found) {
      if (found && (*found)->status == run_status::halted) {
        decider_.resume(*found, "");
        (*found)->worker = worker;
        (*found)->kept = true;
        (*found)->seen = 0;
        note(*found);
      }
    });
  }
  std::vector<poll_ptr> takers;
  for (auto& [name, each] : workers_) {
    if (each.waiting && each.waiting->call().is_open()) {
      takers.push_back(each.waiting);
      add_endpoints(*each.waiting);
      add_own_runs(each.waiting, each);
    } else {
      each.waiting = nullptr;
    }
  }
  if (!takers.empty()) {
    std::ranges::rotate(takers,
                        takers.begin() + static_cast<std::ptrdiff_t>(++turn_ % takers.size()));
  }
  for (std::vector<poll_ptr> hungry = takers; !hungry.empty() && schedule_.has_ready();) {
    std::erase_if(hungry, [&](const poll_ptr& each) { return !assign_next(each); });
  }
  const instant now = tenure_.context().now();
  for (const poll_ptr& each : takers) {
    if (!each->parcels.empty() || each->holds() > 1 || !each->colors.empty() ||
        each->call().wait_until <= now) {
      worker& owner = workers_.at(each->asked.worker);
      owner.waiting = nullptr;
      owner.heard = now;
      each->release();
    }
  }
}

// Runs that are on no version go to the endpoint that was registered last.
void dispatcher::add_endpoints(poll& front) const {
  if (!front.asked.calls_endpoints) {
    return;
  }
  if (auto colors = colors_with_endpoints(table_); colors.size() > front.asked.known_colors) {
    front.colors = std::move(colors);
  }
  front.sources.clear();
  if (!schedule_.has_ready()) {
    return;
  }
  for_each_flow(table_, [&](std::string_view flow, const settings_row& settings) {
    for (const endpoint& each : settings.endpoints) {
      if (!each.version.empty()) {
        front.sources.push_back({lane_name(flow, each.version), each.version, each});
      }
      if (&each == &settings.endpoints.back()) {
        front.sources.push_back({lane_name(flow, ""), each.version, each});
      }
    }
  });
}

void dispatcher::add_own_runs(const poll_ptr& taker, worker& owner) {
  while (!owner.news.empty() && taker->parcels.size() < most_tasks) {
    const run_ptr held = runs_.find(owner.news.extract(owner.news.begin()).value());
    if (held && held->status == run_status::running && held->worker == taker->asked.worker &&
        held->events > held->told) {
      held->told = held->events;
      taker->parcels.push_back({held, {.to = attempt_of(*held), .from = held->seen}});
    }
  }
  while (!owner.kept.empty() && has_room(*taker)) {
    const std::string tag = std::move(owner.kept.extract(owner.kept.begin()).value());
    const auto* pending = table_.find<run_row>(tag);
    const auto from = std::ranges::find(
        taker->sources, lane_name(flow_in(tag), pending != nullptr ? pending->version : "?"),
        &source::lane);
    from == taker->sources.end() ? schedule_.put_back(tag) : assign(taker, *from, tag);
  }
}

bool dispatcher::has_room(const poll& taker) const {
  return taker.asked.take > 0 && taker.holds() <= most_loads_for_poll &&
         taker.bytes < poll_history_bytes && schedule_.running() < most_running;
}

bool dispatcher::assign_next(const poll_ptr& taker) {
  const auto since = [&](const source& each) {
    const log_time first = schedule_.ready_since(each.lane);
    if (first == never || !each.callee) {
      return first;
    }
    const std::string lane = each.lane.substr(0, each.lane.find('/') + 1) + each.version;
    const auto reserved = reserved_.find(lane);
    const std::size_t calls =
        schedule_.running(lane) + (reserved == reserved_.end() ? 0 : reserved->second);
    return calls < each.callee->concurrency ? first : never;
  };
  const auto oldest = std::ranges::min_element(taker->sources, {}, since);
  if (!has_room(*taker) || oldest == taker->sources.end() || since(*oldest) == never) {
    return false;
  }
  assign(taker, *oldest, schedule_.take_ready(oldest->lane));
  return true;
}

// The run may change while it is being read. If it becomes pending anew, it is in its lane again.
void dispatcher::assign(const poll_ptr& taker, const source& from, const std::string& tag) {
  const std::string limited = from.callee ? lane_name(flow_in(tag), from.version) : "";
  ++reserved_[limited];
  --taker->asked.take;
  taker->hold();
  runs_.with(tag, [this, taker, from, tag, limited](const result<run_ptr>& found) {
    if (const auto count = reserved_.find(limited); --count->second == 0 && !limited.empty()) {
      reserved_.erase(count);
    }
    if (!found) {
      tenure_.after_pause(keeping_patience, [this, tag] { schedule_.put_back(tag); });
    } else if (const run_ptr& target = *found;
               target->exists() && target->status == run_status::pending &&
               (target->version.empty() || target->version == from.version)) {
      const std::uint32_t first = decider_.begin_attempt(target, keeper_name(taker->asked),
                                                         from.version, taker->asked.lease);
      taker->bytes += first == 0 ? target->history.bytes() : 0;
      taker->parcels.push_back({target,
                                {.to = attempt_of(*target),
                                 .task = true,
                                 .from = first,
                                 .version = from.version,
                                 .callee = from.callee}});
    }
    taker->release();
  });
}

}  // namespace quipu::flow
