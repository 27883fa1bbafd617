#include "tests/simulation/swarm/faults.hpp"

#include "messages/cluster.capnp.h"
#include "messages/index.capnp.h"
#include "messages/order.capnp.h"
#include "messages/repair.capnp.h"
#include "tests/simulation/checks/checker.hpp"

// When faults strike, and all but those of disks, which are in disk_faults.cpp.

namespace quipu::simulation {
namespace {

template <class... Types>
constexpr std::array<std::uint64_t, sizeof...(Types)> ids_of{capnp::typeId<Types>()...};

constexpr auto delicate_steps =
    ids_of<wire::Accept, wire::AskCuts, wire::Batch, wire::Cuts, wire::Durable, wire::Progress,
           wire::Checkpoint, wire::Committed, wire::Cut, wire::CutSynced, wire::Fetch,
           wire::IndexRows, wire::Layout, wire::Manifest, wire::Outcomes, wire::Prepare, wire::Save,
           wire::Seal, wire::Sealed, wire::Tail, wire::Vote>;

}  // namespace

faults::faults(trial& run, const plan& planned, std::deque<workload>& loads)
    : run_{run},
      world_{run.around},
      plan_{planned},
      chance_{run.around.chance},
      loads_{loads},
      operators_{run, planned} {
  world_.observers.emplace_back([this](const envelope& mail) { spring_ambush(mail); });
}

// Requests are under way as a fault strikes, and the next fault may land in the recovery from it.
void faults::start() {
  if (healed_ || plan_.faults.empty()) {
    return;
  }
  chance_.pick(loads_).burst();
  duration delay{};
  do {
    delay += chance_.spread(50us, 4 * (plan_.pace.sync + plan_.pace.link));
    world_.events.in(delay, [this] { strike(chance_.pick(plan_.faults), any_node()); });
  } while (chance_.one_in(2));
  while (plan_.ambushes && !chance_.one_in(3)) {
    ambushes_.push_back(chance_.pick(delicate_steps));
  }
  world_.events.in(chance_.between(0us, 2 * plan_.fault_gap), [this] { start(); });
}

void faults::spring_ambush(const envelope& mail) {
  const auto laid = std::ranges::find(ambushes_, mail.body.type());
  if (laid == ambushes_.end() || chance_.one_in(2)) {
    return;
  }
  ambushes_.erase(laid);
  node& target = *world_.find(chance_.one_in(2) ? mail.from.node : mail.to.node);
  world_.events.in(chance_.spread(1us, 2 * plan_.pace.link),
                   [&] { strike(chance_.pick(plan_.faults), target); });
}

void faults::heal() {
  healed_ = true;
  for (const auto& [number, undo] : std::exchange(undoings_, {})) {
    undo();
  }
  operators_.finish();
  // Long enough for every node to have heard what the others' clocks show now.
  world_.events.run_for(120ms);
}

void faults::strike(fault kind, node& target) {
  if (healed_) {
    return;
  }
  if (kind <= fault::partial_partition) {
    hurt_network(kind, target, any_node());
  } else if (kind <= fault::crashed_actor) {
    hurt_process(kind, target);
  } else if (kind <= fault::full_disk) {
    hurt_disk(kind, target);
  } else if (kind <= fault::day_passes || kind == fault::wild_clock) {
    hurt_clock(kind, target);
  } else if (kind == fault::dropped_client) {
    chance_.pick(loads_).any_client().drop_connection("the connection broke");
  } else if (run_.wire.terms_begun() > 0) {
    kind <= fault::apply ? command(kind, target) : damage(kind, target);
  }
}

void faults::hurt_network(fault kind, node& one, node& other) {
  const duration span = draw_span();
  const bool silently = chance_.one_in(2);
  if (kind == fault::slow_link) {
    world_.trace("the way from {} to {} is slow", one.name, other.name);
    world_.links.set_lag(one, other, chance_.spread(2ms, 400ms));
    for_a_while(span, [&] { world_.links.set_lag(one, other, {}); });
  } else if (kind == fault::broken_link) {
    world_.trace("the link of {} and {} breaks", one.name, other.name);
    silently ? world_.links.hang_up(one, other) : world_.links.sever(one, other);
  } else if (kind == fault::partial_partition) {
    separate(one, other, silently, span);
    if (!chance_.one_in(3)) {
      separate(other, one, silently, span);
    }
  } else {
    const auto is_cut_off = [&](const node& each) { return &each == &one || &each == &other; };
    for (node* from : world_.installed()) {
      for (node* to : world_.installed()) {
        if (is_cut_off(*from) != is_cut_off(*to)) {
          separate(*from, *to, silently, span);
        }
      }
    }
  }
}

void faults::separate(node& from, node& to, bool silently, duration span) {
  world_.links.block(from, to, true);
  if (!silently) {
    world_.links.sever(from, to);
  }
  for_a_while(span, [&] { world_.links.block(from, to, false); });
}

void faults::hurt_process(fault kind, node& target) {
  if (kind == fault::pause) {
    target.pause(true);
    for_a_while(draw_span(), [&] { target.pause(false); });
  } else if (kind == fault::sigterm) {
    target.terminate();
    for_a_while(draw_span(), [&] { target.start(); });
  } else if (kind == fault::crashed_actor) {
    crash_actor(target);
  } else if (kind == fault::blackout) {
    for (node* each : world_.installed()) {
      take_down(*each, ending::power_cut, draw_span() / 4);
    }
  } else {
    take_down(target, kind == fault::kill ? ending::kill : ending::power_cut, draw_span());
  }
}

// Between steps nothing is unsynced, so it mostly waits a moment for a write to strike in.
void faults::take_down(node& target, ending how, duration span) {
  target.end_at_change(how, chance_.between(1, 5));
  world_.events.in(chance_.spread(10us, 4 * plan_.pace.sync), [=, this, &target] {
    if (!healed_) {
      target.end(how);
    }
  });
  for_a_while(span + 4 * plan_.pace.sync, [&] { target.start(); });
}

void faults::crash_actor(node& target) {
  if (target.running()) {
    const address chosen = chance_.pick(target.actors()).first;
    target.arrive({chosen, chosen, draft<wire::Crash>{}.done()});
  }
}

void faults::hurt_clock(fault kind, node& target) {
  if (kind == fault::day_passes) {
    world_.trace("a day passes");
    world_.time_at_zero += 25h;
  } else if (kind == fault::skewed_clock) {
    target.clock_error = chance_.between(-most_clock_skew / 2, most_clock_skew / 2);
  } else {
    wild_ = wild_ != nullptr ? wild_ : &target;
    wild_->clock_error = chance_.any_of({-1, 1}) * chance_.spread(1s, 24h * 365 * 50);
    world_.trace("the clock of {} is off by {} s", wild_->name, wild_->clock_error / 1s);
    for_a_while(draw_span(), [this] { wild_->clock_error = {}; });
  }
}

void faults::command(fault kind, node& target) {
  if (kind == fault::swap) {
    operators_.swap();
  } else if (kind == fault::apply) {
    operators_.apply();
  } else {
    operators_.drain(target, [&] {
      if (!healed_) {
        take_down(target, ending::kill, draw_span());
      }
    });
  }
}

void faults::for_a_while(duration span, std::function<void()> undo) {
  undoings_[++last_undoing_] = std::move(undo);
  world_.events.in(span, [this, number = last_undoing_] {
    if (const auto due = undoings_.extract(number)) {
      due.mapped()();
    }
  });
}

// Half are about as long as it takes to notice silence.
duration faults::draw_span() {
  return chance_.one_in(2) ? chance_.spread(1ms, 256ms) : chance_.between(250ms, 800ms);
}

node& faults::any_node() {
  const auto nodes = world_.installed();
  return *chance_.pick(nodes);
}

}  // namespace quipu::simulation
