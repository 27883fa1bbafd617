#include "actors/host/parcel.hpp"

#include <caf/sec.hpp>

#include "actors/host/socket_scribe.hpp"

namespace quipu::hosting {
namespace {

template <class Inspector>
caf::error inspect_label(Inspector& visit, parcel& mail, std::uint64_t& size) {
  auto& [from, to, type, bytes] = mail;
  return visit(from.node, from.kind, from.color, from.term, from.index, to.node, to.kind, to.color,
               to.term, to.index, type, size);
}

}  // namespace

caf::error inspect(caf::serializer& sink, parcel& sent) {
  std::uint64_t size = sent.bytes.size();
  if (auto failure = inspect_label(sink, sent, size)) {
    return failure;
  }
  return sink.apply_raw(size, sent.bytes.data());
}

caf::error inspect(caf::deserializer& source, parcel& received) {
  std::uint64_t size = 0;
  if (auto failure = inspect_label(source, received, size)) {
    return failure;
  }
  if (size > max_transfer_bytes) {
    return caf::sec::end_of_stream;
  }
  received.bytes = buffer{size};
  return source.apply_raw(size, received.bytes.data());
}

}  // namespace quipu::hosting
