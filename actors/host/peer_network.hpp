#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "actors/host/peer_link.hpp"
#include "actors/role.hpp"

namespace quipu::hosting {

/// Holds at most one link to each other node: accepts calls, and keeps dialing those it is told to.
class peer_network {
public:
  peer_network(event_loop& loop, node_identity self, boost::asio::ip::tcp::acceptor listening,
               peer_link::receiver deliver);

  /// Links to nodes that are no longer listed stay up, but are not dialed again.
  void dial(const std::vector<effect::peer>& peers);
  void hang_up(node_id peer);
  void send(const envelope& mail);

private:
  struct dialer {
    effect::peer target;
    boost::asio::ip::tcp::endpoint endpoint;
    boost::asio::steady_timer timer;
    std::chrono::milliseconds delay{0};
    /// Whether it is waiting to call, or calling.
    bool busy = false;
  };

  void accept();
  void accept_later();
  void add_dialer(const effect::peer& target);
  void redial(node_id peer);
  void call(const std::shared_ptr<dialer>& caller);
  void conclude(result<greeted> outcome, std::string_view with);
  void adopt(greeted connection);
  void warn_once(std::string line);

  event_loop& loop_;
  node_identity self_;
  boost::asio::ip::tcp::acceptor listening_;
  boost::asio::steady_timer accept_timer_;
  peer_link::receiver deliver_;
  std::map<node_id, std::shared_ptr<peer_link>> links_;
  std::map<node_id, std::shared_ptr<dialer>> dialers_;
  std::set<std::string> warned_;
};

}  // namespace quipu::hosting
