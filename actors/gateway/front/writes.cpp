#include "actors/gateway/front/writes.hpp"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <fmt/compile.h>

#include "actors/gateway/front/json_body.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

std::string receipt_json(const receipt& written) {
  return fmt::format(FMT_COMPILE(R"({{"seq":"{}","time":"{}"}})"), raw(written.seq),
                     format_time(written.time));
}

template <class Handler>
void submit(call& asked, entry request, Handler on_written) {
  if (session* log = asked.begin()) {
    request.idempotency_key = std::move(asked.request().idempotency_key).value_or("");
    log->append(std::move(request), steady_now(), asked.then<receipt>(std::move(on_written)));
  }
}

void submit(call& asked, entry request) {
  submit(asked, std::move(request),
         [](call& done, const receipt& written) { done.reply({.body = receipt_json(written)}); });
}

std::vector<guard> guards_on(call& asked, const new_record& added) {
  const auto last = asked.option("if_last", parse_seqnum);
  std::string tag = asked.tag("if_tag");
  if (!last) {
    if (!tag.empty()) {
      asked.fault("if_tag needs if_last, which says what that tag's last record must be");
    }
    return {};
  }
  if (tag.empty() && added.tags.size() > 1) {
    asked.fault("the record has several tags: say with if_tag which one if_last guards");
  } else if (tag.empty() && added.tags.size() == 1) {
    tag = added.tags.front();
  } else if (!tag.empty() && std::ranges::find(added.tags, tag) == added.tags.end()) {
    asked.fault("if_tag is not one of the record's tags: guard other tags with POST /v1/append");
  }
  return {{added.book, std::move(tag), *last}};
}

std::uint64_t max_bytes_from(const json_fields& fields) {
  const auto* given = fields.find("max_bytes");
  if (given == nullptr) {
    return 0;
  }
  json::error_code not_a_count;
  const std::uint64_t bytes = given->is_string() ? *fields.option("max_bytes", parse_bytes)
                                                 : given->to_number<std::uint64_t>(not_a_count);
  if (not_a_count || bytes == 0) {
    fields.fault("max_bytes", "must be a whole number above 0, or null for no limit");
  }
  return bytes;
}

}  // namespace

std::string data_from(const json_fields& fields) {
  const auto text = fields.text("data");
  const auto encoded = fields.text("data_base64");
  std::string data{text.value_or("")};
  if (text && encoded) {
    fields.fault("data_base64", "cannot be given along with 'data'");
  } else if (encoded && !absl::Base64Unescape({encoded->data(), encoded->size()}, &data)) {
    fields.fault("data_base64", "is not base64");
  }
  return data;
}

void append_record(call& asked) {
  std::vector<new_record> records;
  const auto& added = records.emplace_back(asked.book(asked.path(0)), asked.values("tag"),
                                           std::move(asked.request().body));
  entry request{.guards = guards_on(asked, added),
                .deadline = asked.option("deadline", parse_time)};
  request.action = std::move(records);
  // The book's name has been checked by now, so it is safe in a header.
  submit(asked, std::move(request), [](call& done, const receipt& written) {
    done.reply({.status = 201,
                .headers = fmt::format(FMT_COMPILE("Location: /v1/books/{}/records/{}\r\n"),
                                       done.path(0), raw(written.seq)),
                .body = receipt_json(written)});
  });
}

void trim_book(call& asked) {
  std::string book = asked.book(asked.path(0));
  const auto before = asked.option("before", parse_seqnum);
  if (!before) {
    asked.fault("a trim needs before=SEQ, the first seqnum to keep");
  }
  submit(asked, {.action = trim{std::move(book), asked.tag("tag"), before.value_or(no_seqnum)}});
}

void delete_book(call& asked) {
  submit(asked, {.action = book_deletion{asked.book(asked.path(0))}});
}

void set_retention(call& asked) {
  std::string book = asked.book(asked.path(0));
  const json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"max_age", "max_bytes"}};
  const auto max_age = fields.option("max_age", parse_duration);
  if (max_age == duration::zero()) {
    fields.fault("max_age", "must be above 0, or null for no limit");
  }
  submit(asked, {.action = retention{std::move(book), max_age.value_or(duration::zero()),
                                     max_bytes_from(fields)}});
}

void clear_retention(call& asked) {
  submit(asked, {.action = retention{asked.book(asked.path(0))}});
}

}  // namespace quipu
