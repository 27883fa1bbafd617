#include "messages/store/checks.hpp"

#include <fmt/format.h>

#include "messages/json/json_patch.hpp"
#include "messages/spelling.hpp"

namespace quipu::stores {
namespace {

result<> check_size(std::string_view json) {
  if (json.size() > document_bytes) {
    return fail(error_code::too_large,
                fmt::format("a document or patch is over the limit of {} bytes", document_bytes));
  }
  return {};
}

result<> check_count(std::size_t count) {
  if (count == 0 || count > most_objects) {
    return fail(error_code::invalid,
                fmt::format("one request reads 1 to {} objects, not {}", most_objects, count));
  }
  return {};
}

result<> check_moment(const moment& at) {
  return at.seq && at.time ? fail(error_code::invalid, "read at a seqnum or at a time, not both")
                           : result<>{};
}

result<> check_bound(std::string_view what, std::string_view text) {
  return text.empty() ? result<>{} : check_label(what, text);
}

result<> check_change(change& made) {
  if (made.kind == change_kind::remove) {
    made.json.clear();
    return {};
  }
  if (made.kind == change_kind::json_patch) {
    return check_size(made.json).and_then(
        [&] { return json_patch::parse(made.json).map([](const json_patch&) {}); });
  }
  return check_document(made.json).map([&](std::string_view stored) {
    if (stored.size() != made.json.size()) {
      made.json = std::string{stored};
    }
  });
}

}  // namespace

result<std::string_view> check_document(std::string_view json) {
  return check_size(json).and_then([&] { return check_json(json); });
}

result<> check_object(std::string_view store, std::string_view key) {
  return check_name("store", store).and_then([&] { return check_label("key", key); });
}

result<> check(const get_request& request) {
  auto checked = check_count(request.keys.size());
  for (auto key = request.keys.begin(); checked && key != request.keys.end(); ++key) {
    checked = check_object(request.store, *key);
  }
  return checked.and_then([&] { return check_moment(request.at); });
}

result<> check(const list_request& request) {
  return check_name("store", request.store)
      .and_then([&] { return check_bound("prefix", request.prefix); })
      .and_then([&] { return check_bound("key", request.after); })
      .and_then([&] { return check_count(request.limit); })
      .and_then([&] { return check_moment(request.at); });
}

result<> check(const versions_request& request) {
  return check_object(request.store, request.key).and_then([&] {
    return check_count(request.limit);
  });
}

result<> check(write_request& request) {
  return check_object(request.store, request.key).and_then([&] {
    return check_change(request.change);
  });
}

result<> check(const settings& wanted) {
  if (wanted.history < std::chrono::seconds{1} || wanted.history > std::chrono::days{3650}) {
    return fail(error_code::invalid, "history must be from 1s to 3650d");
  }
  return parse_view_policy(name_of(wanted.views)).map([](view_policy) {});
}

error no_such_object(std::string_view key) {
  return {error_code::absent, fmt::format("there is no object {}", in_quotes(key))};
}

}  // namespace quipu::stores
