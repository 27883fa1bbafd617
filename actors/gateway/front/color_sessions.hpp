#pragma once

#include <memory>
#include <string>

#include "actors/gateway/front_door.hpp"
#include "messages/session.hpp"
#include "messages/steady_clock.hpp"

namespace boost::asio {
class any_io_executor;
}

namespace quipu {

/// One session for each color, which all HTTP requests share so that they are batched together.
class color_sessions {
public:
  color_sessions(const boost::asio::any_io_executor& executor, front_door& door);
  ~color_sessions();

  /// For a request made at once. It is sent with the others of this turn of the event loop.
  result<session*> use(const std::string& color);
  ticket position(const std::string& color) const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace quipu
