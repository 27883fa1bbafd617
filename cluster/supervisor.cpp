#include "cluster/supervisor.hpp"

#include <fmt/format.h>

#include "cluster/dialling.hpp"
#include "cluster/membership.hpp"
#include "messages/failure.hpp"
#include "storage/journal.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration attention_span = 1s;
constexpr duration idle_period = 500ms;
constexpr duration handover_patience = 3s;
/// After handing over, the requests that the node has passed on get this long to be answered.
constexpr duration farewell = 100ms;

report first_report(const cluster_config& config, const vault_state& saved, const layout& agreed,
                    bool holds_frames, std::uint64_t seed) {
  return {.boot = boot_id{std::mt19937_64{~seed}() | 1U},
          .disk = saved.disk,
          .cluster = agreed.cluster,
          .version = agreed.version,
          .synced_version = agreed.version,
          .founding = saved.layout || holds_frames ? 0 : digest_of(config)};
}

}  // namespace

supervisor::supervisor(config_file config, node_config self, vault_state saved,
                       std::shared_ptr<journal> frames, const machine& on)
    : config_{std::move(config)},
      self_{std::move(self)},
      metrics_{on.metrics},
      layout_{saved.layout ? layout_from(saved.layout->as<wire::Layout>()) : layout{}},
      roster_{self_.id(), first_report(config_.cluster, saved, layout_, !frames->empty(), on.seed)},
      acceptor_{std::move(saved)},
      coordinator_{layout_, roster_.own().boot},
      standing_{on, std::move(frames), config_.tuning, roster_},
      terms_{roster_},
      briefings_{config_.cluster},
      desk_{config_.cluster, self_, timings_} {}

void supervisor::start(outbox& out) {
  for (auto kind = role_kind::gateway; kind < role_kind::engine; kind = after(kind)) {
    standing_.start(kind, out);
  }
  roster_.start(out);
  terms_.follow(layout_, disk_.opening(), out);
  reconcile(out);
  next_tick_ = out.now + roster::tick_period;
  out.wake_at(next_tick_);
}

void supervisor::receive(const envelope& mail, outbox& out) {
  const message& body = mail.body;
  if (mail.from.node != out.self.node) {
    roster_.hear(mail.from.node, out.now);
  }
  if (mail.to != out.self) {
    pass_on(mail, out);
  } else if (body.is<wire::Pulse>()) {
    roster_.on(body.as<wire::Pulse>(), mail.from.node, out.now);
  } else if (body.is<wire::Heard>()) {
    roster_.hear(node_id{body.as<wire::Heard>().getNode()}, out.now);
  } else if (body.is<wire::DiskHealth>()) {
    disk_.on(body.as<wire::DiskHealth>(), mail.from.kind);
    on_disk_health(out);
  } else {
    changed_ = true;
    last_news_ = out.now;
    from_host(body, out);
    from_own_actor(mail, out);
    from_supervisor(mail, out);
  }
}

// A message for a new term can get here just ahead of the start of the actor that it is for.
void supervisor::pass_on(const envelope& stray, outbox& out) {
  if (terms_.runs(stray.to)) {
    out.forward(stray, stray.to);
  } else if (is_client(stray.from.kind) && !stray.body.is<wire::Hangup>()) {
    out.send(stray.from, reset_for({error_code::unavailable, "an actor is restarting"}));
  }
}

void supervisor::from_host(const message& notice, outbox& out) {
  if (notice.is<wire::LinkUp>()) {
    on_link_up(node_id{notice.as<wire::LinkUp>().getNode()}, out);
  } else if (notice.is<wire::LinkDown>()) {
    on_link_down(node_id{notice.as<wire::LinkDown>().getNode()}, out);
  } else if (notice.is<wire::Crashed>()) {
    const auto crash = notice.as<wire::Crashed>();
    on_crashed(address_from(crash.getActor()), view_of(crash.getWhy()), out);
  } else if (notice.is<wire::Shutdown>() && !stop_by_) {
    out.info("handing this node's roles over before it stops");
    roster_.own().stopping = true;
    stop_by_ = out.now + handover_patience;
  }
}

void supervisor::from_own_actor(const envelope& mail, outbox& out) {
  const message& body = mail.body;
  if (body.is<wire::Command>()) {
    desk_.take(mail, state(out), out);
  } else if (body.is<wire::Inspected>()) {
    desk_.on(body.as<wire::Inspected>(), mail.from);
  } else if (body.is<wire::Closed>()) {
    desk_.on_closed(color_id{body.as<wire::Closed>().getColor()});
  } else if (body.is<wire::Saved>()) {
    acceptor_.on_saved(body.as<wire::Saved>().getSerial(), out);
    roster_.own().synced_version = acceptor_.synced_version();
  } else if (body.is<wire::Surveyed>()) {
    terms_.on(body.as<wire::Surveyed>(), out);
  } else if (body.is<wire::EngineStatus>() && contains(standing_.engines(), mail.from.color)) {
    color_report& said = roster_.own().colors[mail.from.color];
    const auto last = std::exchange(said.engine, status_from(body.as<wire::EngineStatus>()));
    said.failing = said.failing && (!last || last->saved == said.engine->saved);
  } else if (body.is<wire::Reopen>()) {
    on(body.as<wire::Reopen>(), mail.from.color, out);
  } else if (body.is<wire::Holdings>()) {
    roster_.on(body.as<wire::Holdings>(), mail.from.node);
    if (mail.from.node == out.self.node) {
      own_holdings_[color_id{body.as<wire::Holdings>().getColor()}] = body;
      tell_peers(body, out);
    }
  }
}

void supervisor::from_supervisor(const envelope& mail, outbox& out) {
  const message& body = mail.body;
  if (body.is<wire::Report>()) {
    roster_.on(body.as<wire::Report>(), mail.from.node, out);
  } else if (body.is<wire::Layout>()) {
    adopt(body, mail.from.node, out);
  } else if (roster_.up(mail.from.node) == nullptr) {
    return;  // It is of another cluster.
  } else if (body.is<wire::Seal>()) {
    terms_.on(body.as<wire::Seal>(), mail.from, out);
  } else if (const auto chosen = coordinator_.receive(mail, out)) {
    adopt(*chosen, out.self.node, out);
  } else {
    body.visit<wire::Prepare, wire::Accept>(
        [&](auto request) { on_ballot(mail, request.getVersion(), out); });
  }
}

// A proposer that is behind is about to get the newer layout, which went out when it was adopted.
void supervisor::on_ballot(const envelope& request, std::uint64_t version, outbox& out) {
  if (version == layout_.version && layout_.may_vote(out.self.node, roster_.own().disk)) {
    acceptor_.vote(request, out);
  }
}

void supervisor::on_link_up(node_id peer, outbox& out) {
  roster_.on_link_up(peer, out.now);
  const address to{peer, role_kind::supervisor};
  out.send(to, roster::pulse(out));
  out.send(to, message_of(reported_));
  if (layout_.version != 0) {
    out.send(to, acceptor_.state().layout.value());
  }
  for (const auto& [color, held] : own_holdings_) {
    out.send(to, held);
  }
}

void supervisor::on_link_down(node_id peer, outbox& out) {
  const std::string cause =
      fmt::format("{} lost its link to {}", self_.name, layout_.name_of(peer));
  if (roster_.up(peer) != nullptr) {
    out.info(cause);
  }
  roster_.on_link_down(peer, out.now);
  terms_.seal_shared_with(peer, cause, out);
}

void supervisor::on_disk_health(outbox& out) {
  const disk_health health = disk_.health();
  if (std::exchange(roster_.own().health, health) == health) {
    return;
  }
  changed_ = true;
  last_news_ = out.now;
  if (health == disk_health::GOOD) {
    out.info("the disk is good again");
    return;
  }
  out.warn(fmt::format("the disk is {}: {}", name_of(health), disk_.problem()));
  if (!roster_.own().can_write()) {
    roster_.note_trouble(out.self.node, out.now);
    terms_.seal_all(fmt::format("the disk of {} {}", self_.name, name_of(health)), out);
  }
}

void supervisor::on_crashed(const address& actor, std::string_view why, outbox& out) {
  const std::string cause = fmt::format("the {} on {} crashed", name_of(actor.kind), self_.name);
  out.warn(fmt::format("{}: {}", cause, why));
  metrics_.actor_restarts.Increment();
  ++roster_.own().restarts[{actor.kind, actor.color}];
  if (why != drill_crash && !standing_.count_crash(out.now)) {
    out.warn("actors are crashing too often, so the node exits");
    out.effects.emplace_back(effect::exit{1});
    return;
  }
  if (actor.kind == role_kind::engine) {
    standing_.on_engine_crashed(actor.color, out);
    seal_engine_term(actor.color, cause, out);
    return;
  }
  if (actor.kind > role_kind::engine) {
    terms_.on_crashed(actor, cause, out);
    return;
  }
  // Whatever was in its mailbox is lost, and those who were waiting on that must start over.
  standing_.start(actor.kind, out);
  briefings_.forget(actor);
  disk_.on_restart(actor.kind);
  if (actor.kind == role_kind::vault) {
    acceptor_.save(out);
  } else if (actor.kind == role_kind::journal) {
    terms_.seal_all(cause, out);
  } else if (actor.kind == role_kind::tables) {
    for (const color_id color : standing_.engines()) {
      standing_.retire_engine(color, false, false, out);
      seal_engine_term(color, cause, out);
    }
  }
}

void supervisor::on(wire::Reopen::Reader request, color_id color, outbox& out) {
  const std::string cause = fmt::format("the engine on {} reopened its index", self_.name);
  out.warn(fmt::format("{}: {}", cause, view_of(request.getWhy())));
  standing_.retire_engine(color, request.getCopy(), request.getFailed(), out);
  seal_engine_term(color, cause, out);
}

// Its successor does not know which batches it sent.
void supervisor::seal_engine_term(color_id color, const std::string& cause, outbox& out) {
  const color_state* known = layout_.find(color);
  if (known != nullptr && known->live && contains(known->live->engines, out.self.node)) {
    terms_.seal(color, cause, out);
  }
}

void supervisor::adopt(const message& chosen, node_id source, outbox& out) {
  const auto stored = chosen.as<wire::Layout>();
  if (stored.getVersion() <= layout_.version ||
      (layout_.version != 0 && cluster_id{stored.getCluster()} != layout_.cluster)) {
    return;
  }
  layout next = layout_from(stored);
  note_new_terms(next, out);
  layout_ = std::move(next);
  for (const node_id peer : roster_.linked()) {
    if (peer != source) {
      out.send({peer, role_kind::supervisor}, chosen);
    }
  }
  report& own = roster_.own();
  own.cluster = layout_.cluster;
  own.version = layout_.version;
  own.founding = 0;
  coordinator_.on_new_layout(layout_);
  briefings_.on_new_layout(layout_);
  terms_.follow(layout_, disk_.opening(), out);
  run_engines(out);
  forget_removed(own_holdings_, layout_);
  roster_.forget_removed_colors(layout_);
  acceptor_.adopt(chosen, out);
  changed_ = true;
}

void supervisor::note_new_terms(const layout& next, outbox& out) {
  for (const reconfiguration& event : next.history) {
    const color_state* color = layout_.color_named(event.color);
    if (layout_.version == 0 || contains(layout_.history, event)) {
      continue;
    }
    out.info(event.sequencer.empty() ? fmt::format("{} has stopped before term {}: {}", event.color,
                                                   raw(event.term), event.cause)
                                     : fmt::format("{} is in term {}, led by {}: {}", event.color,
                                                   raw(event.term), event.sequencer, event.cause));
    if (color != nullptr && after(color->term) == event.term) {
      const auto led = coordinator_.ending_since(color->id);
      const instant since =
          std::min(led.value_or(out.now), terms_.sealed_since(color->id).value_or(out.now));
      timings_.record(event, out.now - since, led.has_value());
      metrics_.terms_ended.Increment();
    }
  }
}

void supervisor::wake(outbox& out) {
  // Much falls due soon after news. Later on, looking seldom keeps an idle node idle.
  changed_ = changed_ || out.now < next_tick_ || out.now - last_news_ < attention_span ||
             out.now - last_reconciled_ >= idle_period;
  if (out.now >= next_tick_) {
    next_tick_ = out.now + roster::tick_period;
    roster_.tick(out);
    disk_.tick(out);
    on_disk_health(out);
    metrics_.peers_up.Set(static_cast<double>(roster_.peers().size()));
  }
  out.wake_at(next_tick_);
}

void supervisor::idle(outbox& out) {
  if (changed_ || briefings_.has_clock_moved(state(out))) {
    reconcile(out);
  }
}

void supervisor::reconcile(outbox& out) {
  if (layout_.version == 0) {
    found(out);
  }
  changed_ = false;
  last_reconciled_ = out.now;
  run_engines(out);
  briefings_.send(state(out), standing_.engines(), out);
  if (roster_.own() != reported_) {
    reported_ = roster_.own();
    tell_peers(message_of(reported_), out);
  }
  coordinator_.advance(state(out), desk_.advance(state(out), out), out);
  dial(out);
  exit_if_relieved(out);
}

void supervisor::run_engines(outbox& out) {
  for (const address& engine : standing_.follow(layout_, out)) {
    briefings_.forget(engine);
  }
}

// The first layout is synced before anyone hears of it, or a restart could found a second cluster.
void supervisor::found(outbox& out) {
  const cluster_id drawn{raw(roster_.own().boot)};
  if (acceptor_.synced_version() != 0) {
    adopt(message{acceptor_.state().layout.value()}, out.self.node, out);
  } else if (const auto first = found_cluster(config_.cluster, roster_, drawn)) {
    roster_.own().founding = 0;
    acceptor_.adopt(message_of(*first), out);
  }
}

void supervisor::tell_peers(const message& news, outbox& out) {
  for (const node_id peer : roster_.linked()) {
    out.send({peer, role_kind::supervisor}, news);
  }
}

void supervisor::dial(outbox& out) {
  std::vector<node_config> known = desk_.proposed_nodes();
  known.insert(known.end(), config_.cluster.nodes.begin(), config_.cluster.nodes.end());
  std::ranges::transform(layout_.members, std::back_inserter(known), &member::config);
  if (auto peers = peers_to_dial(self_, known, dialled_, roster_, out.now); peers != dialled_) {
    dialled_ = peers;
    out.effects.emplace_back(effect::dial{std::move(peers)});
  }
}

// Ending its terms while it can still answer for them spares the others from waiting for this node.
void supervisor::exit_if_relieved(outbox& out) {
  if (!stop_by_) {
    return;
  }
  const auto needs_this_node = [&](const color_state& color) {
    return color.live && color.live->find(out.self.node) != nullptr;
  };
  const auto has_layout = [&](node_id node) {
    const report* said = roster_.up(node);
    return said->synced_version >= layout_.version || !said->can_write();
  };
  const bool is_relieved = std::ranges::none_of(layout_.colors, needs_this_node) &&
                           has_layout(out.self.node) &&
                           std::ranges::all_of(roster_.peers(), has_layout);
  if (is_relieved || !roster_.is_quorate(out.self.node, layout_)) {
    stop_by_ =
        std::min(*stop_by_, out.now + (roster_.peers().empty() ? duration::zero() : farewell));
  }
  if (out.now >= *stop_by_) {
    out.effects.emplace_back(effect::exit{0});
  }
}

boost::json::object supervisor::inspect() const {
  const report& own = roster_.own();
  return {{"boot", fmt::format("{:016x}", raw(own.boot))},
          {"disk", fmt::format("{:016x}", raw(own.disk))},
          {"disk_health", name_of(own.health)},
          {"layout", layout_.version},
          {"synced_layout", own.synced_version},
          {"reaches", layout_.names_of(own.reaches)},
          {"stopping", own.stopping}};
}

}  // namespace quipu
