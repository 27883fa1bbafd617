#include "messages/message.hpp"

#include <algorithm>
#include <limits>

#include <capnp/any.h>
#include <capnp/serialize.h>

namespace quipu {
namespace {

constexpr std::size_t word_bytes = sizeof(capnp::word);

kj::ArrayPtr<const capnp::word> words_of(const buffer& bytes) {
  return {reinterpret_cast<const capnp::word*>(bytes.data()), bytes.size() / word_bytes};
}

kj::ArrayPtr<capnp::word> zeroed_words(buffer& bytes) {
  std::memset(bytes.data(), 0, bytes.size());
  return {reinterpret_cast<capnp::word*>(bytes.data()), bytes.size() / word_bytes};
}

}  // namespace

struct message::contents {
  // Every getter spends the traversal budget, and a cached batch is read without end.
  explicit contents(buffer flat)
      : bytes{std::move(flat)},
        reader{words_of(bytes), {.traversalLimitInWords = std::numeric_limits<int64_t>::max()}} {}

  buffer bytes;
  capnp::FlatArrayMessageReader reader;
};

message::message(std::uint64_t type, buffer bytes)
    : type_{type}, contents_{std::make_shared<contents>(std::move(bytes))} {}

result<message> message::checked(std::uint64_t type, buffer bytes) try {
  if (bytes.size() < 2 * word_bytes || bytes.size() % word_bytes != 0) {
    return fail(error_code::invalid, "malformed message: its size is not a count of 8-byte words");
  }
  const auto words = words_of(bytes);
  capnp::FlatArrayMessageReader walker{words, {.traversalLimitInWords = words.size() + 1}};
  walker.getRoot<capnp::AnyPointer>().targetSize();
  return message{type, std::move(bytes)};
} catch (const kj::Exception& malformed) {
  return fail(error_code::invalid,
              std::string{"malformed message: "} + malformed.getDescription().cStr());
}

const buffer& message::bytes() const {
  return contents_->bytes;
}

capnp::MessageReader& message::reader() const {
  return contents_->reader;
}

kj::ArrayPtr<capnp::word> message_builder::allocateSegment(capnp::uint words) {
  const std::size_t size = std::max<std::size_t>(words, expected_bytes_ / word_bytes + 1);
  if (first_.size() == 0) {
    // The first word is left for the segment table.
    first_ = buffer{(size + 1) * word_bytes};
    return zeroed_words(first_).slice(1, size + 1);
  }
  expected_bytes_ *= 2;
  return zeroed_words(overflow_.emplace_back(size * word_bytes));
}

buffer message_builder::flatten() {
  const auto segments = getSegmentsForOutput();
  if (segments.size() == 1) {
    reinterpret_cast<capnp::_::WireValue<std::uint32_t>*>(first_.data())[1].set(segments[0].size());
    first_.shrink((segments[0].size() + 1) * word_bytes);
    return first_;
  }
  buffer flat{capnp::computeSerializedSizeInWords(segments) * word_bytes};
  kj::ArrayOutputStream stream{{reinterpret_cast<kj::byte*>(flat.data()), flat.size()}};
  capnp::writeMessage(stream, segments);
  return flat;
}

}  // namespace quipu
