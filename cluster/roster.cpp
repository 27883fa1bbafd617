#include "cluster/roster.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration silence = 300ms;
constexpr unsigned ticks_per_pulse = 2;
/// Troubles that are further apart than this are not flapping.
constexpr duration trouble_memory = 20s;
constexpr std::uint32_t troubles_forgiven = 2;
constexpr duration first_hold = 250ms;
constexpr std::uint32_t most_doublings = 5;

}  // namespace

roster::roster(node_id self, report own) : self_{self} {
  entries_[self] = {.up = true, .report = std::move(own)};
}

const report* roster::up(node_id node) const {
  const entry& known = of(node);
  return known.up ? &known.report : nullptr;
}

auto roster::of(node_id node) const -> const entry& {
  static const entry unknown;
  const auto found = entries_.find(node);
  return found == entries_.end() ? unknown : found->second;
}

std::vector<node_id> roster::linked() const {
  std::vector<node_id> nodes;
  for (const auto& [node, peer] : entries_) {
    if (peer.linked) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

bool roster::connects(node_id one, node_id other) const {
  return one == other ||
         (contains(of(one).report.reaches, other) && contains(of(other).report.reaches, one));
}

void roster::start(outbox& out) {
  started_ = last_tick_ = entries_.at(self_).since = out.now;
  tick(out);
}

void roster::on_link_up(node_id node, instant now) {
  entry& peer = entries_[node];
  peer.linked = true;
  peer.heard = now;
  ++peer.links;
}

void roster::on_link_down(node_id node, instant now) {
  entry& peer = entries_[node];
  peer.linked = false;
  if (peer.up && !peer.report.stopping) {
    note_trouble(node, now);
  }
  set_up(node, false, now);
}

void roster::set_up(node_id node, bool up, instant now) {
  entry& peer = entries_[node];
  if (std::exchange(peer.up, up) == up) {
    return;
  }
  peer.since = now;
  auto& reaches = own().reaches;
  if (up) {
    reaches.insert(std::ranges::lower_bound(reaches, node), node);
    hold_back(peer, now);
  } else {
    std::erase(reaches, node);
  }
}

void roster::hear(node_id node, instant now) {
  entries_[node].heard = now;
}

void roster::on(wire::Pulse::Reader pulse, node_id node, instant now) {
  entries_[node].clock = duration{pulse.getWallClock()} - now.time_since_epoch();
}

void roster::on(wire::Report::Reader stored, node_id node, outbox& out) {
  entry& peer = entries_[node];
  report news = report_from(stored);
  const bool is_foreign = news.version != 0 && own().version != 0 && news.cluster != own().cluster;
  if (is_foreign && (news.cluster != peer.report.cluster || peer.up)) {
    out.warn("a peer holds the data of another cluster with the same name, and is ignored");
  }
  if (news.boot != peer.report.boot) {
    peer.holdings.clear();
  } else if (peer.report.can_write() && !news.can_write()) {
    note_trouble(node, out.now);
  } else if (!peer.report.can_write() && news.can_write()) {
    hold_back(peer, out.now);
  }
  peer.report = std::move(news);
  set_up(node, !is_foreign, out.now);
}

void roster::on(wire::Holdings::Reader stored, node_id node) {
  const color_id color{stored.getColor()};
  held_lanes& held =
      entries_[node].holdings[color] = {term_id{stored.getThroughTerm()}, {}, stored.getDamaged()};
  for (const auto each : stored.getLanes()) {
    held.lanes.emplace_back(lane{color, term_id{each.getTerm()}, shard_id{each.getShard()}},
                            each.getWhole());
  }
  std::ranges::sort(held.lanes);
}

void roster::forget_removed_colors(const layout& agreed) {
  for (auto& [node, known] : entries_) {
    forget_removed(known.holdings, agreed);
  }
  forget_removed(own().colors, agreed);
  std::erase_if(own().restarts, [&](const auto& each) {
    return each.first.second != color_id{} && agreed.find(each.first.second) == nullptr;
  });
}

void roster::note_trouble(node_id node, instant now) {
  entry& peer = entries_[node];
  peer.troubles = now - peer.last_trouble > trouble_memory ? 1 : peer.troubles + 1;
  peer.last_trouble = now;
  hold_back(peer, now);
}

void roster::hold_back(entry& peer, instant now) {
  if (peer.troubles > troubles_forgiven && now - peer.last_trouble <= trouble_memory) {
    peer.held_until =
        now + first_hold * (1U << std::min(peer.troubles - troubles_forgiven - 1, most_doublings));
  }
}

message roster::pulse(const outbox& out) {
  draft<wire::Pulse> beat;
  beat->setWallClock(raw(out.wall_clock));
  return beat.done();
}

void roster::tick(outbox& out) {
  // A node that was itself held up could not have heard anyone meanwhile.
  const duration stall =
      std::max(out.now - std::exchange(last_tick_, out.now) - tick_period, duration::zero());
  entries_.at(self_).clock = out.wall_clock.time_since_epoch() - out.now.time_since_epoch();
  const bool is_pulse_due = ticks_++ % ticks_per_pulse == 0;
  const message beat = pulse(out);
  for (auto& [node, peer] : entries_) {
    peer.heard = std::min(peer.heard + stall, out.now);
    if (peer.linked && out.now - peer.heard > silence) {
      out.effects.emplace_back(effect::hang_up{node});
    } else if (peer.linked && is_pulse_due) {
      out.send({node, role_kind::supervisor}, beat);
    }
  }
}

std::optional<duration> roster::clock_offset(const layout& agreed) const {
  std::vector<duration> clocks;
  for (const voter& seat : agreed.voters) {
    if (up(seat.node) != nullptr) {
      clocks.push_back(of(seat.node).clock);
    }
  }
  std::ranges::sort(clocks, std::greater{});
  return clocks.size() < agreed.majority() ? std::nullopt
                                           : std::optional{clocks[agreed.majority() - 1]};
}

bool roster::can_vote(const voter& seat, const layout& agreed) const {
  const report* said = up(seat.node);
  return said != nullptr && said->can_write() &&
         (said->disk == seat.disk || agreed.may_vote(seat.node, said->disk));
}

bool roster::is_quorate(node_id node, const layout& agreed) const {
  const auto counts = [&](const voter& seat) {
    return can_vote(seat, agreed) && connects(node, seat.node);
  };
  return static_cast<std::size_t>(std::ranges::count_if(agreed.voters, counts)) >=
         agreed.majority();
}

}  // namespace quipu
