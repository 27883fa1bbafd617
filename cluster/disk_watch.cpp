#include "cluster/disk_watch.hpp"

#include <fmt/format.h>

#include "cluster/roster.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

/// The others do long jobs, such as compacting, which are no fault of the disk.
duration patience_for(role_kind actor) {
  return actor == role_kind::journal || actor == role_kind::vault ? 2s : 15s;
}

/// The journal's answer also says when space is running out.
unsigned ticks_between_probes(role_kind actor) {
  return (actor == role_kind::journal ? 250ms : 1000ms) / roster::tick_period;
}

}  // namespace

void disk_watch::tick(outbox& out) {
  for (auto& [actor, state] : watched_) {
    if (state.silent_for && ++*state.silent_for * roster::tick_period > patience_for(actor)) {
      state.health = disk_health::STALLED;
      state.why = fmt::format("the {} is not answering", name_of(actor));
    } else if (!state.silent_for && ticks_ % ticks_between_probes(actor) == 0) {
      state.silent_for = 0;
      out.send(out.local(actor), draft<wire::Probe>{}.done());
    }
  }
  ++ticks_;
}

void disk_watch::on(wire::DiskHealth::Reader answer, role_kind actor) {
  watched_[actor] = {answer.getHealth(), answer.getWhy()};
  opening_ = std::max(opening_, answer.getOpening());
}

void disk_watch::on_restart(role_kind actor) {
  if (const auto found = watched_.find(actor); found != watched_.end()) {
    found->second.silent_for.reset();
  }
}

auto disk_watch::worst() const -> const watched& {
  return std::ranges::max_element(watched_, {}, [](const auto& each) { return each.second.health; })
      ->second;
}

disk_health disk_watch::health() const {
  return worst().health;
}

std::string disk_watch::problem() const {
  return worst().why;
}

}  // namespace quipu
