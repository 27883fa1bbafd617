#include "actors/gateway/front/framed_connection.hpp"

#include <optional>
#include <utility>

#include "actors/gateway/front/flow/endpoint_caller.hpp"
#include "messages/failure.hpp"
#include "messages/flow/screening.hpp"
#include "messages/frame_socket.hpp"

namespace quipu {
namespace {

class framed_connection : public client_connection,
                          public std::enable_shared_from_this<framed_connection> {
public:
  framed_connection(connection_set& connections, front_door& door)
      : connections_{connections}, door_{door} {}

  // Neither the socket nor the door calls back once it is closed, so they need no reference.
  void start(boost::asio::ip::tcp::socket socket) {
    link_ = door_.open([this](const message& reply) { deliver(reply); });
    socket_ = frame_socket::start(
        std::move(socket), [this](message request) { pass_on(std::move(request)); },
        [this](const error& why) { reset(why); });
  }

  void reset(const error& why) { deliver(reset_for(why)); }

  void close() override {
    socket_->abort();
    leave();
  }

private:
  void pass_on(message request) {
    if (const auto screened = flow::screen(request, flow::endpoint_caller::allowed())) {
      door_.send(*link_, std::move(request));
    } else {
      reset(screened.error());
    }
  }

  void deliver(const message& reply) {
    socket_->send(reply);
    if (reply.is<wire::Reset>()) {
      socket_->close();
      leave();
    }
  }

  void leave() {
    if (const auto link = std::exchange(link_, std::nullopt)) {
      const auto alive = shared_from_this();
      door_.close(*link);
      connections_.remove(*this);
    }
  }

  connection_set& connections_;
  front_door& door_;
  std::optional<front_door::connection> link_;
  std::shared_ptr<frame_socket> socket_;
};

}  // namespace

void serve_frames(boost::asio::ip::tcp::socket socket, const result<>& admission,
                  connection_set& connections, front_door& door) {
  const auto connection = std::make_shared<framed_connection>(connections, door);
  connection->start(std::move(socket));
  connections.add(connection);
  if (!admission) {
    connection->reset(admission.error());
  }
}

}  // namespace quipu
