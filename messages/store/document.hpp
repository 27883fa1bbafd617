#pragma once

#include "messages/json/exact_json.hpp"
#include "messages/store/records.hpp"

namespace quipu::stores {

/// An object's value while changes are applied to it. It is parsed and written out only on demand.
class document {
public:
  explicit document(shared_text checked = nullptr) : text_{std::move(checked)} {}

  /// One that fails changes nothing. `key` is for the message.
  result<> apply(change made, std::string_view key);
  const shared_text& text();
  std::size_t bytes() const { return text_ ? text_->size() : tree_bytes_; }

private:
  result<exact_json> patched(const change& patch);

  // Either or both, unless the object is absent.
  shared_text text_;
  std::optional<exact_json> tree_;
  std::size_t tree_bytes_ = 0;
};

}  // namespace quipu::stores
