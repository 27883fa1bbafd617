#include "actors/host/client_connections.hpp"

#include <random>

#include "messages/client.capnp.h"

namespace quipu::hosting {

client_connections::client_connections(node_id self, std::function<void(envelope)> route)
    : self_{self}, route_{std::move(route)}, last_{std::random_device{}()} {}

front_door::connection client_connections::open(std::function<void(const message&)> receive) {
  do {
    ++last_;
  } while (last_ == 0 || receivers_.contains(last_));
  receivers_[last_] = std::make_shared<receiver>(std::move(receive));
  return last_;
}

void client_connections::send(connection from, message request) {
  if (receivers_.contains(from)) {
    route_({{.node = self_, .kind = role_kind::connection, .index = from},
            {self_, role_kind::gateway},
            std::move(request)});
  }
}

void client_connections::close(connection which) {
  send(which, draft<wire::Hangup>{}.done());
  // A receiver's destructor may close other connections, so it runs once the table is whole again.
  const auto closed = receivers_.extract(which);
}

void client_connections::deliver(const envelope& mail) {
  if (const auto found = receivers_.find(mail.to.index); found != receivers_.end()) {
    const std::shared_ptr<receiver> receive = found->second;
    (*receive)(mail.body);
  }
}

}  // namespace quipu::hosting
