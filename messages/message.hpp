#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <capnp/generated-header-support.h>
#include <capnp/message.h>

#include "messages/buffer.hpp"
#include "messages/error.hpp"

namespace quipu {

/// One Cap'n Proto message and the id of its root type. Copies share the bytes, which are read in
/// place: a reader stays valid for as long as any copy lives.
class message {
public:
  message() = default;
  /// For bytes that a node wrote. What a client sent goes through `checked`.
  message(std::uint64_t type, buffer bytes);
  /// Refuses bytes whose pointers are out of bounds, cyclic, or claim more than was sent. A getter
  /// may still throw `kj::Exception` if a pointer is of another kind than the schema's.
  static result<message> checked(std::uint64_t type, buffer bytes);

  template <class T>
  static message of(buffer bytes) {
    return {capnp::typeId<T>(), std::move(bytes)};
  }

  std::uint64_t type() const { return type_; }
  const buffer& bytes() const;
  std::size_t size() const { return bytes().size(); }

  template <class T>
  bool is() const {
    return type_ == capnp::typeId<T>();
  }

  template <class T>
  typename T::Reader as() const {
    ensure(is<T>(), "a message is read as its own type");
    return reader().getRoot<T>();
  }

  /// Calls `handle` with a reader if the message is one of `Types`, and says whether it was.
  template <class... Types, class Handler>
  bool visit(Handler&& handle) const {
    return ((is<Types>() && (handle(as<Types>()), true)) || ...);
  }

private:
  struct contents;
  capnp::MessageReader& reader() const;

  std::uint64_t type_ = 0;
  std::shared_ptr<contents> contents_;
};

/// Builds a message in the buffer that it will be sent in, if it fits the size that was expected.
class message_builder : public capnp::MessageBuilder {
public:
  explicit message_builder(std::size_t expected_bytes) : expected_bytes_{expected_bytes} {}

  kj::ArrayPtr<capnp::word> allocateSegment(capnp::uint words) override;
  buffer flatten();

private:
  std::size_t expected_bytes_;
  buffer first_;
  std::vector<buffer> overflow_;
};

/// A message of type `T` being written: `draft<wire::Tail> tail; tail->setRound(7); tail.done()`.
template <class T>
class draft {
public:
  explicit draft(std::size_t expected_bytes = 96)
      : builder_{expected_bytes + slack_bytes}, root_{builder_.initRoot<T>()} {}

  typename T::Builder* operator->() { return &root_; }
  typename T::Builder operator*() { return root_; }
  message done() { return message::of<T>(builder_.flatten()); }

private:
  static constexpr std::size_t slack_bytes = 96;

  message_builder builder_;
  typename T::Builder root_;
};

/// A message whose root is a copy of `root`.
template <class Reader>
message copy_of(Reader root) {
  message_builder builder{(root.totalSize().wordCount + 1) * sizeof(capnp::word)};
  builder.setRoot(root);
  return message::of<typename Reader::Reads>(builder.flatten());
}

inline std::string_view view_of(capnp::Text::Reader text) {
  return {text.begin(), text.size()};
}

inline std::string_view view_of(capnp::Data::Reader data) {
  return {data.asChars().begin(), data.size()};
}

inline capnp::Data::Reader as_data(std::string_view bytes) {
  return {reinterpret_cast<const kj::byte*>(bytes.data()), bytes.size()};
}

/// Keeps any NUL inside the text, which a setter given the string itself would not promise.
inline capnp::Text::Reader as_text(const std::string& text) {
  return {text.c_str(), text.size()};
}

/// Copies ids or numbers into a list that was initialized to their count.
template <class ListBuilder, class Range>
void fill(ListBuilder list, const Range& values) {
  capnp::uint index = 0;
  for (auto value : values) {
    list.set(index++, static_cast<decltype(list[0])>(value));
  }
}

/// Calls `write(element, value)` for each value, with a list that was initialized to their count.
template <class ListBuilder, class Range, class Write>
void write_each(ListBuilder list, const Range& values, Write&& write) {
  capnp::uint index = 0;
  for (const auto& value : values) {
    write(list[index++], value);
  }
}

template <class ListReader, class Read>
auto read_each(ListReader list, Read&& read) {
  std::vector<decltype(read(list[0]))> values;
  values.reserve(list.size());
  for (auto element : list) {
    values.push_back(read(element));
  }
  return values;
}

template <class Value, class ListReader>
std::vector<Value> vector_of(ListReader list) {
  return read_each(list, [](auto value) { return static_cast<Value>(value); });
}

}  // namespace quipu
