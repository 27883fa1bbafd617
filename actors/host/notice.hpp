#pragma once

#include "actors/address.hpp"

namespace quipu::hosting {

/// The host has no address, so what it tells the supervisor comes from the supervisor's own.
inline envelope notice(node_id self, message body) {
  const address supervisor{self, role_kind::supervisor};
  return {supervisor, supervisor, std::move(body)};
}

}  // namespace quipu::hosting
