#include "actors/library/session_port.hpp"

#include "messages/client.capnp.h"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration library_timeout = 10s;
/// A service that only waits on the log is always busy, so this is what it costs while idle.
constexpr duration expiry_period = 500ms;

}  // namespace

session_port::session_port(const std::string& color, color_id owner)
    : session_{color, library_timeout}, owner_{owner} {}

void session_port::receive(const message& reply, outbox& out) {
  session_.advance(out.now);
  if (!session_.receive(reply)) {
    close(out);
    session_.disconnected("the node's gateway ended the connection");
    connect_at_ = out.now + session_.retry_delay();
  }
}

void session_port::expire(outbox& out) {
  if (out.now >= expire_at_) {
    // All of an actor's ports expire at the same times, so that it wakes once for them.
    expire_at_ = out.now - out.now.time_since_epoch() % expiry_period + expiry_period;
    session_.expire(out.now);
  }
}

void session_port::flush(std::uint32_t& connections, outbox& out) {
  if (!connection_ && session_.busy() && out.now >= connect_at_) {
    connection_ = address{out.self.node, out.self.kind, owner_, {}, ++connections};
    session_.connected();
  }
  for (auto output = session_.take_output(); !output.empty(); output = session_.take_output()) {
    for (message& each : output) {
      out.effects.emplace_back(
          envelope{connection_.value(), out.local(role_kind::gateway), std::move(each)});
    }
  }
  if (session_.busy()) {
    out.wake_at(connection_ ? expire_at_ : std::min(expire_at_, connect_at_));
  }
}

void session_port::close(outbox& out) {
  if (const auto ended = std::exchange(connection_, std::nullopt)) {
    out.effects.emplace_back(
        envelope{*ended, out.local(role_kind::gateway), draft<wire::Hangup>{}.done()});
  }
}

}  // namespace quipu
