#pragma once

#include <caf/deserializer.hpp>
#include <caf/serializer.hpp>

#include "actors/address.hpp"

namespace quipu::hosting {

/// An envelope as it crosses a link. It names roles, and never holds a CAF handle, which would make
/// its sender a relay to a third node.
struct parcel {
  address from;
  address to;
  std::uint64_t type = 0;
  buffer bytes;

  /// What it costs in credit: its bytes, and a share for what holds them.
  std::size_t cost() const { return bytes.size() + 128; }
};

caf::error inspect(caf::serializer& sink, parcel& sent);
caf::error inspect(caf::deserializer& source, parcel& received);

}  // namespace quipu::hosting
