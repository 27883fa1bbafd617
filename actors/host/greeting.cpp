#include "actors/host/greeting.hpp"

#include <array>
#include <memory>
#include <optional>

#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/endian/buffers.hpp>
#include <fmt/format.h>

#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu::hosting {
namespace {

using boost::asio::ip::tcp;

constexpr std::array<char, 8> hello_magic{'\0', 'Q', 'U', 'I', 'P', 'U', 'N', '\n'};
/// Raised by any change to the messages between nodes that an older node would misread.
constexpr std::uint32_t wire_version = 1;

/// Padded with zeros.
using name_field = std::array<char, limits::name_bytes>;

/// The same in every wire version, so that each can name the other's.
struct hello {
  std::array<char, 8> magic;
  boost::endian::little_uint32_buf_t version;
  boost::endian::little_uint32_buf_t node;
  /// The node that was dialed: from the end that accepted, itself.
  boost::endian::little_uint32_buf_t callee;
  name_field cluster;
  name_field name;
};

hello hello_from(const node_identity& self, node_id callee) {
  hello made{.magic = hello_magic};
  made.version = wire_version;
  made.node = raw(self.id);
  made.callee = raw(callee);
  self.cluster.copy(made.cluster.data(), made.cluster.size());
  self.name.copy(made.name.data(), made.name.size());
  return made;
}

std::string shown(const name_field& name) {
  return in_quotes(std::string_view{name.begin(), std::ranges::find(name, '\0')});
}

std::optional<std::string> objection(const hello& ours, const hello& theirs) {
  if (theirs.magic != hello_magic) {
    return "it is not a Quipu node; only nodes use the peer addresses in cluster.toml";
  }
  if (theirs.version.value() != wire_version) {
    return fmt::format("node {} speaks wire version {}, not {}; run the same release on both",
                       shown(theirs.name), theirs.version.value(), wire_version);
  }
  if (theirs.cluster != ours.cluster) {
    return fmt::format("node {} belongs to cluster {}, not {}; give each cluster its own ports",
                       shown(theirs.name), shown(theirs.cluster), shown(ours.cluster));
  }
  if (theirs.callee.value() != ours.callee.value() || theirs.node.value() == ours.node.value()) {
    return fmt::format(
        "node {} and this one are not the pair that the caller meant to link; check "
        "the peer addresses in each one's cluster.toml",
        shown(theirs.name));
  }
  return std::nullopt;
}

class greeting : public std::enable_shared_from_this<greeting> {
public:
  greeting(tcp::socket socket, const hello& ours, greeting_handler done)
      : socket_{std::move(socket)},
        timer_{socket_.get_executor()},
        ours_{ours},
        done_{std::move(done)} {}

  void start_timer() {
    timer_.expires_after(handshake_timeout);
    timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
      if (!cancelled) {
        self->socket_.close(cancelled);
      }
    });
  }

  void connect(const tcp::endpoint& where) {
    // Otherwise the port that the system picks here could keep a local node from binding it.
    boost::system::error_code seen_by_the_connect;
    socket_.open(where.protocol(), seen_by_the_connect);
    socket_.set_option(tcp::socket::reuse_address{true}, seen_by_the_connect);
    socket_.async_connect(where, then(&greeting::say_hello));
  }

  void say_hello() {
    boost::asio::async_write(socket_, boost::asio::buffer(&ours_, sizeof(hello)),
                             then(&greeting::hear_hello));
  }

private:
  /// The handler of one step, which goes on to the next if it went well.
  struct continuation {
    std::shared_ptr<greeting> self;
    void (greeting::*next)();

    void operator()(boost::system::error_code failure, std::size_t /*count*/ = 0) const {
      if (failure || !self->socket_.is_open()) {
        self->finish(fail(error_code::unavailable, failure.message()));
      } else {
        std::invoke(next, *self);
      }
    }
  };

  continuation then(void (greeting::*next)()) { return {shared_from_this(), next}; }

  void hear_hello() {
    boost::asio::async_read(socket_, boost::asio::buffer(&theirs_, sizeof(hello)),
                            then(&greeting::judge));
  }

  void judge() {
    if (const auto why = objection(ours_, theirs_)) {
      finish(fail(error_code::refused, *why));
    } else {
      const bool dialed = ours_.callee.value() != ours_.node.value();
      finish(
          greeted{std::move(socket_), node_id{theirs_.node.value()}, shown(theirs_.name), dialed});
    }
  }

  void finish(result<greeted> outcome) {
    timer_.cancel();
    done_(std::move(outcome));
  }

  tcp::socket socket_;
  boost::asio::steady_timer timer_;
  hello ours_;
  hello theirs_{};
  greeting_handler done_;
};

}  // namespace

void greet_caller(tcp::socket accepted, const node_identity& self, greeting_handler done) {
  const auto exchange =
      std::make_shared<greeting>(std::move(accepted), hello_from(self, self.id), std::move(done));
  exchange->start_timer();
  exchange->say_hello();
}

void call_and_greet(tcp::socket unopened, const tcp::endpoint& where, node_id wanted,
                    const node_identity& self, greeting_handler done) {
  const auto exchange =
      std::make_shared<greeting>(std::move(unopened), hello_from(self, wanted), std::move(done));
  exchange->start_timer();
  exchange->connect(where);
}

}  // namespace quipu::hosting
