#include "actors/gateway/front/server.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "actors/gateway/front/color_sessions.hpp"
#include "actors/gateway/front/connection_set.hpp"
#include "actors/gateway/front/flow/endpoint_caller.hpp"
#include "actors/gateway/front/framed_connection.hpp"
#include "actors/gateway/front/http_connection.hpp"
#include "messages/framing.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using namespace std::chrono_literals;

/// This many connections past the limit are told so. Any more wait in the listening queue.
constexpr std::size_t refusals_at_once = 32;
constexpr auto accept_pause = 100ms;
constexpr unsigned greeting_seconds = 120;

/// Leaves half of the process's descriptors to storage, which cannot go on without them.
std::size_t connection_limit() {
  constexpr rlim_t most = 10'000;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min(most, files.rlim_cur / 2);
}

/// What the connections of one port share. They touch none of it once they are closed.
struct services {
  front_door& door;
  metrics& counts;
  connection_set connections;
  color_sessions sessions;
};

/// A connection that has yet to show which protocol it speaks.
class newcomer : public client_connection, public std::enable_shared_from_this<newcomer> {
public:
  newcomer(tcp::socket socket, result<> admission, services& shared)
      : socket_{std::move(socket)}, admission_{std::move(admission)}, shared_{shared} {}

  void start() {
    socket_.async_receive(asio::buffer(greeting_.data(), 1), tcp::socket::message_peek,
                          then(&newcomer::on_first_byte));
  }

  void close() override {
    if (!std::exchange(closed_, true)) {
      boost::system::error_code ignored;
      socket_.close(ignored);
      shared_.connections.remove(*this);
    }
  }

  void on_second() override {
    if (++seconds_ > (admission_ ? greeting_seconds : 1)) {
      close();
    }
  }

private:
  // Each step passes the socket on or starts the next, unless the client has gone.
  std::function<void(boost::system::error_code, std::size_t)> then(void (newcomer::*step)()) {
    return [self = shared_from_this(), step](auto failure, std::size_t /*size*/) {
      if (failure || self->closed_) {
        self->close();
      } else {
        (*self.*step)();
      }
    };
  }

  void on_first_byte() {
    if (greeting_.front() == connection_preface.front()) {
      asio::async_read(socket_, asio::buffer(greeting_), then(&newcomer::on_preface));
      return;
    }
    serve_http(std::move(socket_), admission_, shared_.connections, shared_.sessions,
               shared_.counts);
    close();
  }

  void on_preface() {
    const std::string_view preface{greeting_.data(), greeting_.size()};
    if (preface != connection_preface) {
      admission_ = fail(error_code::invalid,
                        fmt::format("this node speaks protocol {}, not {}: use a client of the "
                                    "same version as the node",
                                    in_quotes(connection_preface), in_quotes(preface)));
    }
    serve_frames(std::move(socket_), admission_, shared_.connections, shared_.door);
    close();
  }

  tcp::socket socket_;
  result<> admission_;
  services& shared_;
  std::array<char, connection_preface.size()> greeting_{};
  unsigned seconds_ = 0;
  bool closed_ = false;
};

class server : public std::enable_shared_from_this<server> {
public:
  server(tcp::acceptor listening, front_door& door, metrics& counts,
         const std::vector<std::string>& allowed_functions)
      : acceptor_{std::move(listening)},
        pause_{acceptor_.get_executor()},
        clock_{acceptor_.get_executor()},
        shared_{door, counts, connection_set{counts}, {acceptor_.get_executor(), door}},
        functions_{acceptor_.get_executor(), shared_.sessions, allowed_functions} {}

  ~server() { shared_.connections.close_all(); }

  void accept() {
    if (shared_.connections.size() >= limit_ + refusals_at_once) {
      after(pause_, accept_pause, &server::accept);
      return;
    }
    acceptor_.async_accept([weak = weak_from_this()](auto failure, tcp::socket socket) {
      if (const auto self = weak.lock()) {
        self->on_accept(failure, std::move(socket));
      }
    });
  }

private:
  void on_accept(boost::system::error_code failure, tcp::socket socket) {
    if (failure) {
      if (!std::exchange(failing_, true)) {
        spdlog::warn("cannot accept clients for now: {}", failure.message());
      }
      after(pause_, accept_pause, &server::accept);
      return;
    }
    failing_ = false;
    const auto arrived = std::make_shared<newcomer>(std::move(socket), admission(), shared_);
    shared_.connections.add(arrived);
    arrived->start();
    keep_time();
    accept();
  }

  result<> admission() const {
    if (shared_.connections.size() < limit_) {
      return {};
    }
    return fail(error_code::overloaded,
                fmt::format("this node has its limit of {} connections: close some, or use "
                            "another node",
                            limit_));
  }

  void keep_time() {
    if (shared_.connections.size() > 0 && !std::exchange(ticking_, true)) {
      after(clock_, 1s, &server::on_second);
    }
  }

  void on_second() {
    ticking_ = false;
    shared_.connections.on_second();
    keep_time();
  }

  void after(asio::steady_timer& timer, duration delay, void (server::*action)()) {
    timer.expires_after(delay);
    timer.async_wait([weak = weak_from_this(), action](auto /*cancelled*/) {
      if (const auto self = weak.lock()) {
        (*self.*action)();
      }
    });
  }

  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  asio::steady_timer clock_;
  services shared_;
  flow::endpoint_caller functions_;
  std::size_t limit_ = connection_limit();
  bool failing_ = false;
  bool ticking_ = false;
};

}  // namespace

std::shared_ptr<void> serve_clients(tcp::acceptor listening, front_door& door, metrics& counts,
                                    const std::vector<std::string>& allowed_functions) {
  auto serving = std::make_shared<server>(std::move(listening), door, counts, allowed_functions);
  serving->accept();
  return serving;
}

}  // namespace quipu
