#include "actors/gateway/front/color_sessions.hpp"

#include <map>
#include <optional>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <spdlog/spdlog.h>

#include "messages/spelling.hpp"

namespace quipu {

namespace asio = boost::asio;
using namespace std::chrono_literals;

constexpr auto request_timeout = 10s;
constexpr auto expiry_period = 50ms;
constexpr std::size_t most_sessions = 512;

/// Carries one session through the front door. It connects, and runs a timer, only on demand.
class carrier : public std::enable_shared_from_this<carrier> {
public:
  carrier(const std::string& color, const asio::any_io_executor& executor, front_door& door)
      : session_{color, request_timeout}, door_{door}, expiry_{executor}, retry_{executor} {}

  ~carrier() {
    if (link_) {
      door_.close(*link_);
    }
  }

  session& use() {
    flush_soon();
    session_.advance(steady_now());
    return session_;
  }

  const session& carried() const { return session_; }

private:
  /// Makes a callback that does nothing once the carrier is gone, and lets no exception out.
  template <class... Arguments>
  auto guarded(void (carrier::*step)(Arguments...)) {
    return [weak = weak_from_this(), step](Arguments... arguments, auto... /*cancelled*/) {
      if (const auto self = weak.lock()) {
        try {
          (*self.*step)(arguments...);
        } catch (const std::exception& failure) {
          spdlog::error("an HTTP session failed, and starts over: {}", failure.what());
          self->disconnect();
        }
      }
    };
  }

  void flush_soon() {
    if (!std::exchange(flush_posted_, true)) {
      asio::post(expiry_.get_executor(), guarded(&carrier::flush));
    }
  }

  void flush() {
    flush_posted_ = false;
    if (session_.busy() && !std::exchange(expiring_, true)) {
      expiry_.expires_after(expiry_period);
      expiry_.async_wait(guarded(&carrier::expire));
    }
    if (!link_ && !backing_off_ && session_.busy()) {
      link_ = door_.open(guarded(&carrier::receive));
      session_.connected();
    }
    if (link_) {
      for (message& each : session_.take_output()) {
        door_.send(*link_, std::move(each));
      }
    }
  }

  void receive(const message& reply) {
    session_.advance(steady_now());
    if (session_.receive(reply)) {
      flush_soon();
    } else {
      disconnect();
    }
  }

  void disconnect() {
    if (const auto link = std::exchange(link_, std::nullopt)) {
      door_.close(*link);
      session_.disconnected("the node's gateway ended the connection");
    }
    backing_off_ = true;
    retry_.expires_after(session_.retry_delay());
    retry_.async_wait(guarded(&carrier::retry));
  }

  void retry() {
    backing_off_ = false;
    flush();
  }

  void expire() {
    expiring_ = false;
    session_.expire(steady_now());
    flush();
  }

  session session_;
  front_door& door_;
  std::optional<front_door::connection> link_;
  asio::steady_timer expiry_;
  asio::steady_timer retry_;
  bool flush_posted_ = false;
  bool expiring_ = false;
  bool backing_off_ = false;
};

struct color_sessions::state {
  // A session that has never had a position is for a color that does not exist, or not yet. Those
  // of removed colors go, with all that are idle, once there are more than a cluster can have
  // colors.
  void forget_unknown_colors() {
    std::erase_if(carriers, [is_crowded = carriers.size() >= most_sessions](const auto& each) {
      const session& carried = each.second->carried();
      return each.first != main_color && !carried.busy() &&
             (is_crowded || carried.position().empty());
    });
  }

  asio::any_io_executor executor;
  front_door& door;
  std::map<std::string, std::shared_ptr<carrier>> carriers;
};

color_sessions::color_sessions(const asio::any_io_executor& executor, front_door& door)
    : state_{std::make_unique<state>(executor, door)} {}

color_sessions::~color_sessions() = default;

result<session*> color_sessions::use(const std::string& color) {
  auto& carriers = state_->carriers;
  if (const auto found = carriers.find(color); found != carriers.end()) {
    return &found->second->use();
  }
  state_->forget_unknown_colors();
  if (carriers.size() >= most_sessions && color != main_color) {
    return fail(error_code::overloaded, "requests for too many colors are under way: try again");
  }
  const auto added = std::make_shared<carrier>(color, state_->executor, state_->door);
  carriers.emplace(color, added);
  return &added->use();
}

ticket color_sessions::position(const std::string& color) const {
  const auto found = state_->carriers.find(color);
  return found == state_->carriers.end() ? ticket{} : found->second->carried().position();
}

}  // namespace quipu
