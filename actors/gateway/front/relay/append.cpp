#include "actors/gateway/front/relay/append.hpp"

#include <fmt/format.h>

#include "actors/gateway/front/json_body.hpp"
#include "actors/gateway/front/writes.hpp"
#include "messages/relay/parts.hpp"
#include "messages/relay/sender.hpp"

namespace quipu {
namespace {

namespace json = boost::json;

constexpr duration relay_timeout = std::chrono::seconds{10};

new_record record_from(call& asked, const json::value& given, std::string place) {
  const json_fields fields{asked, given, std::move(place), {"book", "tags", "data", "data_base64"}};
  return {std::string{fields.required_text("book")}, fields.texts("tags"), data_from(fields)};
}

guard guard_from(call& asked, const json::value& given, std::string place) {
  const json_fields fields{asked, given, std::move(place), {"book", "tag", "last"}};
  const auto tag = fields.text("tag");
  if (tag) {
    asked.require(check_label("tag", *tag));
  }
  return {std::string{fields.required_text("book")}, std::string{tag.value_or("")},
          asked.take(parse_seqnum(fields.required_text("last")), "last")};
}

template <class T>
std::vector<T> items_from(call& asked, const json_fields& fields, std::string_view name,
                          T (*read)(call&, const json::value&, std::string)) {
  std::vector<T> items;
  for (const json::value& each : fields.list(name)) {
    if (items.size() == limits::entry_records) {
      asked.require(fail(error_code::too_large, fmt::format("an entry has too many {}", name)));
      break;
    }
    items.push_back(read(asked, each, fmt::format("{}[{}]", name, items.size())));
  }
  return items;
}

void reply_with(call& done, const std::vector<seqnum>& seqs, log_time time) {
  json::array texts;
  for (const seqnum each : seqs) {
    texts.emplace_back(seq_text(each));
  }
  done.reply_json(json::object{{"seqs", std::move(texts)}, {"time", format_time(time)}}, 201);
}

void append_in_one_color(call& asked, entry request) {
  auto& records = std::get<std::vector<new_record>>(request.action);
  const auto take_color = [&](auto& named) { named.book = asked.book(named.book); };
  std::ranges::for_each(records, take_color);
  std::ranges::for_each(request.guards, take_color);
  const auto on_written = [count = records.size()](call& done, const receipt& written) {
    std::vector<seqnum> seqs(count);
    std::ranges::generate(seqs, [&, index = 0U]() mutable { return after(written.seq, index++); });
    reply_with(done, seqs, written.time);
  };
  if (session* log = asked.begin()) {
    log->append(std::move(request), steady_now(), asked.then<receipt>(on_written));
  }
}

// Each request is a writer of its own, so that it waits for no other.
void append_across_colors(call& asked, entry request) {
  const auto lend = [&sessions = asked.sessions()](const std::string& color,
                                                   const relay::sender::session_user& use) {
    use(sessions.use(color));
  };
  const auto on_written = [](call& done, const receipt& written) {
    reply_with(done, written.seqs, written.time);
  };
  if (!asked.responder().gone() && asked.sound()) {
    relay::sender{lend, relay_timeout}.append(std::move(request), asked.then<receipt>(on_written));
  }
}

}  // namespace

void append_entry(call& asked) {
  const json::value body = json_body(asked);
  const json_fields fields{asked, body, "the body", {"records", "guards", "deadline"}};
  entry request{.action = items_from(asked, fields, "records", record_from),
                .guards = items_from(asked, fields, "guards", guard_from),
                .deadline = fields.option("deadline", parse_time),
                .idempotency_key = std::move(asked.request().idempotency_key).value_or("")};
  if (relay::spans_colors(request)) {
    append_across_colors(asked, std::move(request));
  } else {
    append_in_one_color(asked, std::move(request));
  }
}

}  // namespace quipu
