#include "tests/simulation/world/network.hpp"

#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {
namespace {

constexpr duration heard_period = 50ms;

template <class Notice>
void report(node& at, const node& peer) {
  draft<Notice> news;
  news->setNode(raw(peer.id));
  at.tell_supervisor(news.done());
}

}  // namespace

void network::dial(node& from, const std::vector<effect::peer>& peers) {
  for (node& to : world_.nodes) {
    way(from, to).dials =
        &to != &from && std::ranges::count(peers, to.id, &effect::peer::node) != 0;
    call_in(world_.link_delay(), from, to);
  }
}

void network::call_in(duration delay, node& from, node& to) {
  direction& out = way(from, to);
  if (out.dials && out.link == 0 && !std::exchange(out.calling, true)) {
    world_.events.in(delay, [this, &from, &to] { call(from, to); });
  }
}

void network::call(node& from, node& to) {
  direction& out = way(from, to);
  out.calling = false;
  if (!out.dials || out.link != 0) {
    return;
  }
  if (!to.running() || to.paused() || from.paused() || out.blocked || way(to, from).blocked) {
    call_in(world_.chance.between(20ms, 100ms), from, to);
    return;
  }
  // A peer calls only when it has no link, so any that the other side still believes in is dead.
  close(to, from);
  out.link = way(to, from).link = ++last_link_;
  transmit(from, to, {packet::kind::greeting, out.link});
  come_up(from, to);
}

void network::come_up(node& at, node& peer) {
  world_.trace("{} has a link to {}", at.name, peer.name);
  way(at, peer).up = true;
  report<wire::LinkUp>(at, peer);
}

void network::close(node& at, node& peer) {
  way(at, peer).link = 0;
  if (std::exchange(way(at, peer).up, false) && at.running()) {
    world_.trace("{} loses its link to {}", at.name, peer.name);
    report<wire::LinkDown>(at, peer);
  }
  call_in(world_.chance.between(19ms, 21ms), at, peer);
}

void network::hang_up(node& from, node& to) {
  if (const std::uint64_t link = way(from, to).link; link != 0) {
    transmit(from, to, {packet::kind::farewell, link});
    close(from, to);
  }
}

void network::sever(node& one, node& other) {
  close(one, other);
  close(other, one);
}

void network::drop(node& gone, ending how) {
  for (node& peer : world_.nodes) {
    direction& out = way(gone, peer);
    out.dials = false;
    // Some of what it sent had not left the machine.
    out.packets.resize(world_.chance.below(out.packets.size() + 1));
    how == ending::kill ? hang_up(gone, peer) : close(gone, peer);
  }
}

void network::block(node& from, node& to, bool blocked) {
  world_.trace("the way from {} to {} is {}", from.name, to.name, blocked ? "blocked" : "open");
  way(from, to).blocked = blocked;
  carry(from, to);
}

void network::nudge() {
  for (node& from : world_.nodes) {
    for (node& to : world_.nodes) {
      carry(from, to);
    }
  }
}

void network::send(node& from, envelope mail) {
  node* to = world_.find(mail.to.node);
  if (to != nullptr && way(from, *to).up) {
    transmit(from, *to, {.link = way(from, *to).link, .mail = std::move(mail)});
  }
}

void network::transmit(node& from, node& to, packet sent) {
  direction& out = way(from, to);
  sent.due = world_.events.now() + world_.pace.distance + world_.link_delay() +
             world_.chance.between(0us, out.lag);
  out.packets.push_back(std::move(sent));
  demand(out.packets.size() <= world::most_queued, promise::bounded,
         "the backlog from {} to {} keeps growing", from.name, to.name);
  carry(from, to);
}

void network::carry(node& from, node& to) {
  direction& out = way(from, to);
  if (out.packets.empty() || std::exchange(out.has_turn, true)) {
    return;
  }
  const instant due = std::max(out.packets.front().due, world_.events.now() + world_.step_delay());
  world_.events.at(due, [this, &from, &to, &out] {
    const auto may_pass = [&] { return !out.packets.empty() && !out.blocked && !to.paused(); };
    while (may_pass() && out.packets.front().due <= world_.events.now()) {
      packet next = std::move(out.packets.front());
      out.packets.pop_front();
      receive(from, to, std::move(next));
    }
    out.has_turn = false;
    if (may_pass()) {
      carry(from, to);
    }
  });
}

void network::receive(node& from, node& at, packet arrived) {
  direction& back = way(at, from);
  if (arrived.link != back.link) {
    if (at.running() && arrived.is != packet::kind::farewell) {
      transmit(at, from, {packet::kind::farewell, arrived.link});
    }
  } else if (arrived.is == packet::kind::greeting) {
    come_up(at, from);
  } else if (arrived.is == packet::kind::farewell) {
    close(at, from);
  } else {
    if (arrived.mail.to.kind != role_kind::supervisor && back.next_heard <= world_.events.now()) {
      back.next_heard = world_.events.now() + heard_period;
      report<wire::Heard>(at, from);
    }
    at.arrive(std::move(arrived.mail));
  }
}

}  // namespace quipu::simulation
