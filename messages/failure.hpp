#pragma once

#include "messages/client.capnp.h"
#include "messages/message.hpp"

namespace quipu {

inline error error_from(wire::Failure::Reader stored) {
  return {error_code{stored.getCode()}, std::string{view_of(stored.getMessage())},
          seqnum{stored.getLast()}, stored.getGuard()};
}

inline void write(wire::Failure::Builder to, const error& from) {
  to.setCode(raw(from.code));
  to.setMessage(as_text(from.message));
  to.setLast(raw(from.last));
  to.setGuard(from.guard);
}

/// What to say of a request that was sent, and then given up for the reason `why`.
inline error unknown_after(const error& why) {
  return {error_code::outcome_unknown,
          "the request may or may not take effect, so repeat it only if that is harmless, "
          "as it is with an idempotency key (" +
              why.message + ")"};
}

/// The message that ends a connection.
inline message reset_for(const error& why) {
  draft<wire::Reset> reset{why.message.size()};
  write(reset->initWhy(), why);
  return reset.done();
}

}  // namespace quipu
