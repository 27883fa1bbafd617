#include "cluster/standing_roles.hpp"

#include "actors/disk/journal_reader.hpp"
#include "actors/disk/journal_writer.hpp"
#include "actors/disk/vault.hpp"
#include "actors/engine/engine.hpp"
#include "actors/flow/services.hpp"
#include "actors/index/tables.hpp"
#include "actors/keeper/keeper.hpp"
#include "actors/library/library_actor.hpp"
#include "actors/queue/services.hpp"
#include "actors/relay/services.hpp"
#include "actors/store/services.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr std::size_t crash_limit = 10;
constexpr duration crash_window = 10s;
constexpr duration shortest_pause = 50ms;
constexpr duration longest_pause = 2s;

}  // namespace

std::unique_ptr<role> standing_roles::make(role_kind singular) {
  const auto make_library = [&](library kind, service_factory services) {
    return std::make_unique<library_actor>(kind, std::move(services), random_());
  };
  switch (singular) {
  case role_kind::vault:
    return std::make_unique<vault>(twin_file{machine_.files, std::string{vault_name}});
  case role_kind::journal:
    return std::make_unique<journal_writer>(journal_, machine_.metrics);
  case role_kind::reader:
    return std::make_unique<journal_reader>(journal_, machine_.metrics);
  case role_kind::keeper:
    return std::make_unique<keeper>(journal_, tuned_, machine_.metrics, random_());
  case role_kind::tables:
    return std::make_unique<tables>(machine_.tables, tuned_);
  case role_kind::store:
    return make_library(library::store, store_services(tuned_, machine_.metrics));
  case role_kind::queue:
    return make_library(library::queue, queue_services(tuned_, machine_.metrics));
  case role_kind::flow:
    return make_library(library::flow, flow_services(tuned_, machine_.metrics));
  case role_kind::relay:
    return make_library(library::relay, relay_services(tuned_, machine_.metrics));
  default:
    ensure(singular == role_kind::gateway, "only singular roles are started by kind");
    return std::make_unique<gateway>(connections_);
  }
}

void standing_roles::start(role_kind singular, outbox& out) {
  out.effects.emplace_back(effect::start{out.local(singular), make(singular)});
}

std::vector<address> standing_roles::follow(const layout& agreed, outbox& out) {
  const member* self = agreed.find(nodes_.self());
  const bool wanted = self != nullptr && self->runs_engines();
  for (const color_id color : engines()) {
    if (agreed.find(color) == nullptr) {
      retire_engine(color, false, false, out);
    }
  }
  forget_removed(engines_, agreed);
  std::vector<address> started;
  for (const color_state& color : agreed.colors) {
    engine_slot& slot = engines_[color.id];
    if (!wanted) {
      retire_engine(color.id, false, false, out);
    } else if (!slot.running && slot.start_at <= out.now) {
      slot.running = true;
      ++nodes_.own().colors[color.id].generation;
      started.push_back({nodes_.self(), role_kind::engine, color.id});
      out.effects.emplace_back(
          effect::start{started.back(), std::make_unique<engine>(color.id, slot.copy_index, tuned_,
                                                                 machine_.metrics, random_())});
    }
  }
  return started;
}

void standing_roles::retire_engine(color_id color, bool copy_index, bool after_failure,
                                   outbox& out) {
  engine_slot& slot = engines_[color];
  if (!std::exchange(slot.running, false)) {
    return;
  }
  out.effects.emplace_back(effect::stop{{nodes_.self(), role_kind::engine, color}});
  nodes_.own().colors[color].engine.reset();
  nodes_.own().colors[color].failing = after_failure && !copy_index;
  // An engine that keeps giving up, for whatever reason, is started less and less often.
  const bool is_repeat = out.now - slot.start_at < 2 * longest_pause;
  slot.pause = is_repeat ? std::clamp(2 * slot.pause, shortest_pause, longest_pause)
                         : (after_failure ? shortest_pause : duration::zero());
  slot.start_at = out.now + slot.pause;
  slot.copy_index = copy_index;
}

void standing_roles::on_engine_crashed(color_id color, outbox& out) {
  engines_[color] = {.start_at = out.now};
  nodes_.own().colors[color].engine.reset();
}

bool standing_roles::count_crash(instant now) {
  crashes_.push_back(now);
  while (now - crashes_.front() > crash_window) {
    crashes_.pop_front();
  }
  return crashes_.size() <= crash_limit;
}

std::vector<color_id> standing_roles::engines() const {
  std::vector<color_id> running;
  for (const auto& [color, slot] : engines_) {
    if (slot.running) {
      running.push_back(color);
    }
  }
  return running;
}

}  // namespace quipu
