#include "actors/shard/replica.hpp"

#include "messages/frames.hpp"
#include "messages/order.capnp.h"

namespace quipu {

void replica::receive(const envelope& mail, outbox& out) {
  if (mail.body.is<wire::Batch>()) {
    received_bytes_ += mail.body.size();
    out.send(out.local(role_kind::journal), mail.body);
    // The engine beside a replica shares its buffer, unless it is the one that sent it.
    if (mail.from.node != out.self.node) {
      out.send({out.self.node, role_kind::engine, out.self.color}, mail.body);
    }
  } else if (mail.body.is<wire::Synced>()) {
    on_synced(mail.body.as<wire::Synced>().getNumber());
  }
}

void replica::on_synced(std::uint32_t number) {
  if (number != synced_ + 1) {
    synced_early_.insert(number);
    return;
  }
  do {
    ++synced_;
  } while (synced_early_.erase(synced_ + 1) != 0);
}

void replica::idle(outbox& out) {
  if (reported_ == synced_) {
    return;
  }
  reported_ = synced_;
  draft<wire::Progress> progress;
  progress->setSynced(synced_);
  out.send(listener_, progress.done());
}

boost::json::object replica::inspect() const {
  return {{"synced_batches", synced_}, {"received_bytes", received_bytes_}};
}

}  // namespace quipu
