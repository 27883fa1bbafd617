#include "actors/host/host.hpp"

#include <cstdlib>
#include <map>

#include <caf/actor_system.hpp>
#include <caf/io/middleman.hpp>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "actors/host/client_connections.hpp"
#include "actors/host/failure.hpp"
#include "actors/host/notice.hpp"
#include "actors/host/peer_network.hpp"
#include "actors/host/role_actor.hpp"

namespace quipu::hosting {
namespace {

/// Knows where every address is, and carries out the roles' effects. All on the I/O thread.
class switchboard final : public role_actor::owner {
public:
  switchboard(event_loop& loop, const node_identity& self, boost::asio::ip::tcp::acceptor peer_port)
      : loop_{loop},
        supervisor_{self.id, role_kind::supervisor},
        clients_{self.id, [this](envelope mail) { route(std::move(mail)); }},
        peers_{loop, self, std::move(peer_port),
               [this](envelope mail) { route(std::move(mail)); }} {}

  front_door& door() { return clients_; }
  void tell_supervisor(message news) { route(notice(supervisor_.node, std::move(news))); }

  void apply(effect::any asked) override {
    std::visit([this](auto& one) { this->carry_out(std::move(one)); }, asked);
  }

  void crashed(const address& actor, const std::string& why) override {
    if (actor == supervisor_) {
      give_up("the supervisor crashed: " + why);
    }
    remove(actor);
    draft<wire::Crashed> news{why.size()};
    write(news->initActor(), actor);
    news->setWhy(as_text(why));
    tell_supervisor(news.done());
  }

private:
  void route(envelope mail) {
    if (mail.to.node != supervisor_.node) {
      peers_.send(mail);
    } else if (mail.to.kind == role_kind::connection) {
      clients_.deliver(mail);
    } else {
      const auto found = actors_.find(mail.to.recipient());
      (found == actors_.end() ? actors_.at(supervisor_) : found->second)->enqueue(std::move(mail));
    }
  }

  void remove(const address& actor) {
    if (const auto removed = actors_.extract(actor)) {
      removed.mapped()->stop();
    }
  }

  void carry_out(effect::send mail) { route(std::move(mail)); }
  void carry_out(const effect::dial& asked) { peers_.dial(asked.peers); }
  void carry_out(effect::hang_up asked) { peers_.hang_up(asked.node); }
  static void carry_out(effect::wake_at) { ensure(false, "each actor keeps its own timer"); }

  static void carry_out(const effect::log& entry) {
    const bool warning = entry.severity == effect::log::level::warning;
    spdlog::log(warning ? spdlog::level::warn : spdlog::level::info, "{}", entry.line);
  }

  void carry_out(effect::start asked) {
    std::shared_ptr<role_actor>& actor = actors_[asked.actor];
    ensure(actor == nullptr, "an actor is started at a free address");
    actor = std::make_shared<role_actor>(loop_, *this, asked.actor, std::move(asked.behaviour));
    actor->start();
  }

  void carry_out(effect::stop asked) {
    ensure(!blocks(asked.actor.kind) && asked.actor != supervisor_,
           "neither the supervisor nor a role that blocks is stopped");
    remove(asked.actor);
  }

  void carry_out(effect::exit asked) {
    loop_.do_chores(chore::write_socket);
    std::_Exit(asked.status);
  }

  event_loop& loop_;
  address supervisor_;
  std::map<address, std::shared_ptr<role_actor>> actors_;
  client_connections clients_;
  peer_network peers_;
};

void log_to_stderr(const std::string& node_name) {
  auto sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(node_name, std::move(sink)));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%fZ %n %l: %v", spdlog::pattern_time_type::utc);
}

}  // namespace
}  // namespace quipu::hosting

namespace quipu {

void run_host(boost::asio::io_context& io, const node_identity& self,
              boost::asio::ip::tcp::acceptor peer_port, std::unique_ptr<role> supervisor,
              const std::function<void(const running_host&)>& started) {
  using namespace hosting;
  log_to_stderr(self.name);
  system_config config{io};
  config.add_message_type<parcel>("parcel");
  caf::actor_system system{config};
  basp_broker_of(system)->attach_functor([] { give_up("CAF's distribution layer has stopped"); });
  auto& loop = static_cast<event_loop&>(system.middleman().backend());
  switchboard board{loop, self, std::move(peer_port)};
  try {
    board.apply(effect::start{{self.id, role_kind::supervisor}, std::move(supervisor)});
    started({board.door(), [&] { board.tell_supervisor(draft<wire::Shutdown>{}.done()); }});
    loop.run();
  } catch (...) {
    give_up(describe(std::current_exception()));
  }
  give_up("the event loop was stopped");
}

}  // namespace quipu
