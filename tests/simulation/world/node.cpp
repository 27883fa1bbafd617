#include "tests/simulation/world/node.hpp"

#include "cluster/boot.hpp"
#include "messages/client.capnp.h"
#include "tests/simulation/world/world.hpp"

namespace quipu::simulation {

node::node(world& around, std::size_t position)
    : index{position},
      name{node_name(position)},
      id{id_of_node(name)},
      storage{around.chance.roll()},
      world_{around} {}

// Events may still hold the actors, whose roles must not outlive the disk.
node::~node() {
  for (const auto& [where, hosted] : actors_) {
    hosted->stop();
  }
}

void node::start() {
  wanted_ = true;
  storage.set_fuse(0);
  boot();
}

void node::boot() {
  if (running() || !wanted_ || !file) {
    return;
  }
  world_.trace("{} boots", name);
  uptime_at_zero_ = world_.chance.spread(10s, 1000h);
  auto booted = boot_node(*file, name,
                          {storage, storage, world_.meters, world_.chance.roll(),
                           file->tuning.archive_after_bytes == 0 ? &storage.archive : nullptr});
  if (storage.blown()) {
    booted = nullptr;
    on_fuse_blown();
  } else if (booted) {
    carry_out(effect::start{supervisor(), std::move(*booted)});
  } else {
    demand(disk_ails, promise::no_crash, "{} cannot boot: {}", name, booted.error().message);
    world_.trace("{} cannot boot: {}", name, booted.error().message);
    boot_later();
  }
}

void node::boot_later() {
  world_.events.in(world_.chance.between(20ms, 100ms), [this] { boot(); });
}

void node::end(ending how) {
  world_.trace("{} {}", name, how == ending::kill ? "is killed" : "loses power");
  wanted_ = false;
  tear_down(how);
}

void node::end_at_change(ending how, std::uint64_t changes) {
  fuse_ending_ = how;
  storage.set_fuse(changes);
}

void node::tear_down(ending how) {
  storage.blow();
  for (const auto& [where, hosted] : std::exchange(actors_, {})) {
    hosted->stop();
  }
  storage.set_fuse(0);
  paused_ = terminating_ = false;
  world_.links.drop(*this, how);
  for (const auto& [number, client] : std::exchange(connections_, {})) {
    if (how == ending::kill) {
      client.reset();
    }
  }
  if (how == ending::power_cut) {
    storage.lose_power(world_.chance.roll());
  }
}

void node::terminate() {
  world_.trace("{} gets SIGTERM", name);
  wanted_ = false;
  terminating_ = running();
  tell_supervisor(draft<wire::Shutdown>{}.done());
}

void node::pause(bool paused) {
  world_.trace("{} {}", name, paused ? "is paused" : "resumes");
  paused_ = paused && running();
  nudge_actors();
  world_.links.nudge();
}

void node::set_stall(stall what) {
  world_.trace("the disk of {} {}", name, what == stall::none ? "goes on" : "stalls");
  stall_ = what;
  nudge_actors();
}

void node::wipe() {
  ensure(!running(), "a disk is wiped while its node is down");
  world_.trace("the disk of {} is wiped", name);
  storage.wipe();
}

void node::nudge_actors() {
  for (const auto& [where, hosted] : actors_) {
    hosted->nudge();
  }
}

std::uint32_t node::accept(caller client) {
  connections_[++last_connection_] = std::move(client);
  return last_connection_;
}

void node::from_client(std::uint32_t connection, message request) {
  if (connections_.contains(connection)) {
    carry_out({{.node = id, .kind = role_kind::connection, .index = connection},
               {id, role_kind::gateway},
               std::move(request)});
  }
}

void node::hang_up(std::uint32_t connection) {
  from_client(connection, draft<wire::Hangup>{}.done());
  connections_.erase(connection);
}

void node::post(envelope mail) {
  for (const auto& observe : world_.observers) {
    observe(mail);
  }
  if (mail.to.node == id) {
    arrive(std::move(mail));
  } else {
    world_.links.send(*this, std::move(mail));
  }
}

void node::arrive(envelope mail) {
  if (mail.to.kind == role_kind::connection) {
    if (const auto found = connections_.find(mail.to.index); found != connections_.end()) {
      found->second.receive(mail.body);
    }
  } else if (running()) {
    const auto found = actors_.find(mail.to.recipient());
    (found == actors_.end() ? actors_.at(supervisor()) : found->second)->enqueue(std::move(mail));
  }
}

void node::tell_supervisor(message news) {
  arrive({supervisor(), supervisor(), std::move(news)});
}

void node::apply(effect::any asked) {
  std::visit([this](auto& one) { carry_out(std::move(one)); }, asked);
}

void node::on_crash(address crashed, const std::string& why) {
  world_.trace("{} crashes", world_.path_of(crashed));
  if (crashed == supervisor()) {
    tear_down(ending::kill);
    boot_later();
    return;
  }
  actors_.extract(crashed).mapped()->stop();
  draft<wire::Crashed> news{why.size()};
  write(news->initActor(), crashed);
  news->setWhy(as_text(why));
  tell_supervisor(news.done());
}

void node::carry_out(effect::send mail) {
  if (!world_.intercept || world_.intercept(*this, mail)) {
    post(std::move(mail));
  }
}

void node::carry_out(const effect::log& entry) {
  world_.trace("{} logs: {}", name, entry.line);
}

void node::carry_out(effect::start asked) {
  auto& hosted = actors_[asked.actor];
  demand(!hosted, promise::no_crash, "{} was started twice", world_.path_of(asked.actor));
  hosted = std::make_shared<actor>(world_, *this, asked.actor, std::move(asked.behaviour));
  hosted->start();
}

void node::carry_out(effect::stop asked) {
  demand(!blocks(asked.actor.kind) && asked.actor != supervisor(), promise::no_crash,
         "{} may not be stopped", world_.path_of(asked.actor));
  if (const auto removed = actors_.extract(asked.actor)) {
    removed.mapped()->stop();
  }
}

void node::carry_out(const effect::dial& asked) {
  world_.links.dial(*this, asked.peers);
}

void node::carry_out(effect::hang_up asked) {
  if (node* peer = world_.find(asked.node)) {
    world_.links.hang_up(*this, *peer);
  }
}

void node::carry_out(effect::exit asked) {
  world_.trace("{} exits with status {}", name, asked.status);
  demand(terminating_, promise::no_crash, "{} exited for no reason", name);
  tear_down(ending::kill);
  boot_later();
}

instant node::steady_clock() const {
  return world_.events.now() + uptime_at_zero_;
}

log_time node::wall_clock() const {
  return world_.true_time() + clock_error;
}

duration node::disk_delay(bool writes) {
  const duration usual =
      writes ? world_.chance.spread(100us, world_.pace.sync) : world_.step_delay();
  return usual + world_.chance.between(0us, writes ? disk_lag : disk_lag / 8);
}

}  // namespace quipu::simulation
