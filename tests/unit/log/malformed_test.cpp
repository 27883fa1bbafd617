#include <capnp/any.h>

#include "tests/unit/log/index_rig.hpp"

namespace quipu {
namespace {

/// A sound submission, but for what `spoil` puts in a pointer that validation has no reason to
/// read.
template <class Spoil>
bool passes_with(Spoil&& spoil) {
  draft<wire::Submission> submission;
  auto entry = submission->initEntries(1)[0];
  entry.setEnroll();
  spoil(capnp::AnyStruct::Builder{wire::Entry::Builder{entry}}.getPointerSection()[1]);
  const message sent = submission.done();
  return message::checked(sent.type(), sent.bytes()).has_value();
}

TEST_CASE("a message that could not be copied quickly and safely is refused") {
  CHECK(passes_with(
      [](capnp::AnyPointer::Builder unused) { unused.setAs<capnp::Text>("harmless"); }));
  CHECK_FALSE(passes_with([](capnp::AnyPointer::Builder unused) {
    for (int depth = 0; depth < 55; ++depth) {
      unused = unused.initAsAnyStruct(0, 1).getPointerSection()[0];
    }
  }));
  CHECK_FALSE(passes_with(
      [](capnp::AnyPointer::Builder unused) { unused.initAsListOfAnyStruct(0, 0, 1U << 28U); }));
  CHECK_FALSE(passes_with([](capnp::AnyPointer::Builder unused) {
    unused.initAs<capnp::List<capnp::Void>>(1U << 28U);
  }));
}

TEST_CASE("a message with a capability in it is refused") {
  // One segment of two words: the root pointer, to a struct of one pointer, which is a capability.
  const std::array<std::uint64_t, 3> words{2ULL << 32U, 1ULL << 48U, 3};
  const auto refused = message::checked(
      0, buffer::copy_of({reinterpret_cast<const char*>(words.data()), sizeof words}));
  REQUIRE_FALSE(refused);
  CHECK(refused.error().message.find("capability") != std::string::npos);
}

TEST_CASE("records that share their bytes, or lie outside them, are refused") {
  const entry two{std::vector<new_record>{{"b", {}, "1234"}, {"b", {}, "5678"}}};
  for (const std::uint32_t offset : {0U, 4U, 5U}) {
    capnp::MallocMessageBuilder copy;
    copy.setRoot(submission_of({}, {&two}, 0).as<wire::Submission>());
    copy.getRoot<wire::Submission>().getRecords()[1].setOffset(offset);
    CHECK(check(copy.getRoot<wire::Submission>().asReader()).has_value() == (offset == 4));
  }
}

}  // namespace
}  // namespace quipu
