#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "actors/gateway/front/reads.hpp"
#include "actors/gateway/front/store/handlers.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/json_forms.hpp"
#include "messages/store/operations.hpp"

namespace quipu::stores::http {
namespace {

constexpr const char* json_patch_type = "application/json-patch+json";
constexpr const char* merge_patch_type = "application/merge-patch+json";

/// An ETag that this store cannot have given matches nothing, and nor does a weak one in If-Match.
version_set versions_in(std::string_view header, bool accepts_weak) {
  version_set named;
  for (absl::string_view each :
       absl::StrSplit(absl::string_view{header.data(), header.size()}, ',')) {
    each = absl::StripAsciiWhitespace(each);
    named.any = named.any || each == "*";
    if (accepts_weak) {
      absl::ConsumePrefix(&each, "W/");
    }
    each = absl::StripSuffix(absl::StripPrefix(each, "\""), "\"");
    if (const auto version = parse_seqnum({each.data(), each.size()})) {
      named.versions.push_back(*version);
    }
  }
  return named;
}

condition condition_of(const http_request& request) {
  return {request.if_match ? std::optional{versions_in(*request.if_match, false)} : std::nullopt,
          request.if_none_match ? std::optional{versions_in(*request.if_none_match, true)}
                                : std::nullopt};
}

moment moment_of(call& asked) {
  return {asked.option("at", parse_seqnum), asked.option("at_time", parse_time)};
}

std::string version_headers(seqnum version, log_time time) {
  return fmt::format("ETag: \"{}\"\r\nQuipu-Time: {}\r\n", raw(version), format_time(time));
}

void reply_object(call& asked, object_page page) {
  object& found = page.objects.at(0);
  const condition wanted = condition_of(asked.request());
  const std::string snapshot = fmt::format("Quipu-Snapshot: {}\r\n", raw(page.snapshot));
  if (!found.exists()) {
    asked.reply(
        {.status = 404, .headers = snapshot, .body = error_json(no_such_object(found.key))});
  } else if (const auto matched = condition{wanted.match}.check(found); !matched) {
    asked.refuse(matched.error());
  } else {
    const bool is_known = wanted.none_match && wanted.none_match->has(found);
    asked.reply({.status = is_known ? 304U : 200U,
                 .headers = version_headers(found.version, found.time) + snapshot,
                 .body = is_known ? "" : std::move(found.value)});
  }
}

void write_object(call& asked, change_kind kind) {
  http_request& given = asked.request();
  write_request request{store_of(asked),
                        asked.path(1),
                        {kind, std::move(given.body), asked.flag("create")},
                        condition_of(given),
                        given.idempotency_key.value_or("")};
  const bool creates = request.condition.none_match && request.condition.none_match->any;
  if (session* log = session_for(asked)) {
    write(*log, std::move(request), asked.then<written>([kind, creates](call& done, written made) {
      const bool is_forgotten = is_patch(kind) && made.value.empty();
      done.reply(
          {.status = is_forgotten ? 204U
                     : creates    ? 201U
                                  : 200U,
           .headers = kind == change_kind::remove ? "" : version_headers(made.version, made.time),
           .body = is_patch(kind) ? std::move(made.value) : written_json(made)});
    }));
  }
}

}  // namespace

void get_object(call& asked) {
  const get_request request{store_of(asked), {asked.path(1)}, moment_of(asked), asked.level()};
  if (session* log = session_for(asked)) {
    get(*log, request, asked.then<object_page>(reply_object));
  }
}

void put_object(call& asked) {
  write_object(asked, change_kind::put);
}

void delete_object(call& asked) {
  write_object(asked, change_kind::remove);
}

void patch_object(call& asked) {
  const std::string header = asked.request().content_type.value_or("");
  const std::string type =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(header.substr(0, header.find(';'))));
  if (type == json_patch_type || type == merge_patch_type) {
    write_object(asked,
                 type == json_patch_type ? change_kind::json_patch : change_kind::merge_patch);
  } else if (asked.sound()) {
    asked.reply(
        {.status = 415,
         .headers = fmt::format("Accept-Patch: {}, {}\r\n", json_patch_type, merge_patch_type),
         .body =
             error_json({error_code::invalid, fmt::format("a patch needs the Content-Type {} or {}",
                                                          json_patch_type, merge_patch_type)})});
  }
}

void list_objects(call& asked) {
  const list_request request{store_of(asked),
                             asked.value("prefix").value_or(""),
                             asked.value("after").value_or(""),
                             page_limit(asked),
                             !asked.value("values") || asked.flag("values"),
                             moment_of(asked),
                             asked.level()};
  if (session* log = session_for(asked)) {
    list(*log, request,
         asked.then<object_page>([values = request.values](call& done, const object_page& page) {
           done.reply({.body = listing_json(page, values)});
         }));
  }
}

std::uint32_t page_limit(call& asked) {
  return std::min<std::uint32_t>(asked.option("limit", parse_limit).value_or(list_request{}.limit),
                                 most_objects);
}

}  // namespace quipu::stores::http
