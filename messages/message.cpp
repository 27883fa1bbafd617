#include "messages/message.hpp"

#include <algorithm>
#include <limits>

#include <capnp/any.h>
#include <capnp/serialize.h>
#include <kj/debug.h>

namespace quipu {
namespace {

constexpr std::size_t word_bytes = sizeof(capnp::word);
/// Enough for every schema, and far enough below a reader's limit that a copy can be nested
/// further.
constexpr int deepest_nesting = 8;

void walk(capnp::AnyPointer::Reader pointer);

void walk(capnp::AnyStruct::Reader fields) {
  for (const auto pointer : fields.getPointerSection()) {
    walk(pointer);
  }
}

// Unlike `targetSize`, this makes the reader charge for lists of empty elements, which take no
// space and any amount of time.
void walk(capnp::AnyPointer::Reader pointer) {
  const capnp::PointerType type = pointer.getPointerType();
  KJ_REQUIRE(type != capnp::PointerType::CAPABILITY, "it holds a capability");
  if (type == capnp::PointerType::STRUCT) {
    walk(pointer.getAs<capnp::AnyStruct>());
  } else if (type == capnp::PointerType::LIST) {
    const auto list = pointer.getAs<capnp::AnyList>();
    if (list.getElementSize() >= capnp::ElementSize::POINTER) {
      for (const auto element : list.as<capnp::List<capnp::AnyStruct>>()) {
        walk(element);
      }
    }
  }
}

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
  capnp::FlatArrayMessageReader walker{words, {words.size() + 1, deepest_nesting}};
  walk(walker.getRoot<capnp::AnyPointer>());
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
