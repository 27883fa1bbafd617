#include "actors/host/peer_network.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "actors/host/endpoint.hpp"

namespace quipu::hosting {
namespace {

using boost::asio::ip::tcp;

constexpr std::chrono::milliseconds first_retry{20};
constexpr std::chrono::milliseconds slowest_retry{100};
constexpr std::size_t remembered_warnings = 256;

}  // namespace

peer_network::peer_network(event_loop& loop, node_identity self, tcp::acceptor listening,
                           peer_link::receiver deliver)
    : loop_{loop},
      self_{std::move(self)},
      listening_{std::move(listening)},
      accept_timer_{loop.io()},
      deliver_{std::move(deliver)} {
  accept();
}

void peer_network::send(const envelope& mail) {
  if (const auto found = links_.find(mail.to.node); found != links_.end()) {
    found->second->send(mail);
  }
}

void peer_network::hang_up(node_id peer) {
  if (const auto found = links_.find(peer); found != links_.end()) {
    found->second->close();
  }
}

void peer_network::accept() {
  listening_.async_accept([this](boost::system::error_code failure, tcp::socket socket) {
    if (failure) {
      warn_once("cannot accept a link from another node: " + failure.message());
      accept_later();
      return;
    }
    greet_caller(std::move(socket), self_,
                 [this](result<greeted> outcome) { conclude(std::move(outcome), "a caller"); });
    accept();
  });
}

void peer_network::accept_later() {
  accept_timer_.expires_after(slowest_retry);
  accept_timer_.async_wait([this](boost::system::error_code /*never_cancelled*/) { accept(); });
}

void peer_network::dial(const std::vector<effect::peer>& peers) {
  std::erase_if(dialers_, [&](const auto& known) {
    return std::ranges::count(peers, known.second->target) == 0;
  });
  for (const effect::peer& target : peers) {
    if (target.node != self_.id && !dialers_.contains(target.node)) {
      add_dialer(target);
    }
  }
}

void peer_network::add_dialer(const effect::peer& target) {
  const auto endpoint = endpoint_at(target.endpoint);
  if (!endpoint) {
    warn_once("cannot dial a peer: " + endpoint.error().message);
    return;
  }
  dialers_[target.node] =
      std::make_shared<dialer>(dialer{target, *endpoint, boost::asio::steady_timer{loop_.io()}});
  redial(target.node);
}

void peer_network::redial(node_id peer) {
  const auto found = dialers_.find(peer);
  if (found == dialers_.end() || found->second->busy || links_.contains(peer)) {
    return;
  }
  dialer& caller = *found->second;
  caller.busy = true;
  caller.timer.expires_after(caller.delay);
  caller.delay = std::clamp(2 * caller.delay, first_retry, slowest_retry);
  caller.timer.async_wait([this, listed = std::weak_ptr{found->second}](boost::system::error_code) {
    if (const auto still_listed = listed.lock()) {
      call(still_listed);
    }
  });
}

void peer_network::call(const std::shared_ptr<dialer>& caller) {
  if (links_.contains(caller->target.node)) {
    caller->busy = false;
    return;
  }
  call_and_greet(tcp::socket{loop_.io()}, caller->endpoint, caller->target.node, self_,
                 [this, caller](result<greeted> outcome) {
                   if (outcome) {
                     caller->delay = first_retry;
                   }
                   conclude(std::move(outcome), caller->target.endpoint);
                   caller->busy = false;
                   redial(caller->target.node);
                 });
}

void peer_network::conclude(result<greeted> outcome, std::string_view with) {
  if (outcome) {
    adopt(std::move(*outcome));
  } else if (outcome.error().code == error_code::refused) {
    warn_once(fmt::format("refusing to link with {}: {}", with, outcome.error().message));
  }
}

void peer_network::adopt(greeted connection) {
  // A peer calls only when it has no link, so any that this node still believes in is dead.
  const node_id peer = connection.peer;
  hang_up(peer);
  const auto link = std::make_shared<peer_link>(loop_, self_.id, deliver_, [this, peer] {
    links_.erase(peer);
    redial(peer);
  });
  links_[peer] = link;
  link->open(std::move(connection));
}

void peer_network::warn_once(std::string line) {
  if (warned_.size() == remembered_warnings) {
    warned_.clear();
  }
  if (const auto [kept, fresh] = warned_.insert(std::move(line)); fresh) {
    spdlog::warn("{}", *kept);
  }
}

}  // namespace quipu::hosting
