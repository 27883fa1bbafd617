#include "messages/store/document.hpp"

#include <fmt/format.h>

#include "messages/json/json_patch.hpp"
#include "messages/store/checks.hpp"

namespace quipu::stores {

result<> document::apply(change made, std::string_view key) {
  if (made.kind == change_kind::put) {
    return check_document(made.json).map([&](std::string_view stored) {
      const bool is_whole = stored.size() == made.json.size();
      *this = document{std::make_shared<const std::string>(is_whole ? std::move(made.json)
                                                                    : std::string{stored})};
    });
  }
  if (!text_ && !tree_ && !(is_patch(made.kind) && made.creates)) {
    return fail(no_such_object(key));
  }
  if (made.kind == change_kind::remove) {
    *this = document{};
    return {};
  }
  return patched(made).and_then([&](exact_json changed) -> result<> {
    const std::size_t size = changed.bytes();
    if (size > document_bytes) {
      return fail(error_code::too_large,
                  fmt::format("the patch would take the document past {} bytes", document_bytes));
    }
    text_ = nullptr;
    tree_ = std::move(changed);
    tree_bytes_ = size;
    return {};
  });
}

result<exact_json> document::patched(const change& patch) {
  if (text_ && !tree_) {
    tree_ = exact_json::parse(*text_).value();
  }
  exact_json copy = tree_ ? *tree_ : exact_json{"{"};
  if (patch.kind == change_kind::json_patch) {
    return json_patch::parse(patch.json).and_then([&](const json_patch& parsed) {
      return parsed.applied_to(std::move(copy));
    });
  }
  return exact_json::parse(patch.json).map([&](const exact_json& parsed) {
    merge_into(copy, parsed);
    return std::move(copy);
  });
}

const shared_text& document::text() {
  if (!text_ && tree_) {
    text_ = std::make_shared<const std::string>(tree_->text());
  }
  return text_;
}

}  // namespace quipu::stores
