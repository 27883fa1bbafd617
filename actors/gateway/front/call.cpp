#include "actors/gateway/front/call.hpp"

#include <algorithm>

#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>

namespace quipu {
namespace {

/// Room for a record's tags, so that one too many gets the message that names their limit.
constexpr std::size_t most_parameters = 256;

unsigned status_of(error_code code) {
  switch (code) {
  case error_code::invalid:
    return 400;
  case error_code::absent:
    return 404;
  case error_code::refused:
    return 409;
  case error_code::trimmed:
    return 410;
  case error_code::condition_failed:
  case error_code::deadline_passed:
    return 412;
  case error_code::too_large:
    return 413;
  case error_code::key_reused:
    return 422;
  case error_code::overloaded:
    return 429;
  case error_code::outcome_unknown:
    return 504;
  default:
    return 503;
  }
}

auto split(std::string_view text, char separator) {
  return absl::StrSplit(absl::string_view{text.data(), text.size()}, separator, absl::SkipEmpty{});
}

std::string unknown_parameter(std::string_view name, std::string_view allowed) {
  const std::vector<std::string> names = split(allowed, ' ');
  return fmt::format("unknown parameter {}: this request takes {}", in_quotes(name),
                     names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace

call::call(http_request request, std::shared_ptr<http_responder> responder,
           color_sessions& sessions, const metrics& counts)
    : request_{std::move(request)},
      responder_{std::move(responder)},
      sessions_{sessions},
      counts_{counts} {
  if (request_.ticket) {
    sent_ = take(ticket::parse(*request_.ticket), "Quipu-Ticket");
  }
  if (request_.session) {
    require(check_label("session name", *request_.session));
  }
  if (request_.idempotency_key) {
    require(check_label("idempotency key", *request_.idempotency_key));
  }
}

void call::bind(path_parts parts, std::string_view query, std::string_view allowed) {
  parts_ = parts;
  for (const auto each : split(query, '&')) {
    const std::string_view pair{each.data(), each.size()};
    const std::size_t name_bytes = std::min(pair.find('='), pair.size());
    std::string name = decode(pair.substr(0, name_bytes), true);
    const auto names = split(allowed, ' ');
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      return fault(unknown_parameter(name, allowed));
    }
    if (parameters_.size() == most_parameters) {
      return fault(fmt::format("the request has more than {} parameters", most_parameters));
    }
    const auto value = pair.substr(std::min(name_bytes + 1, pair.size()));
    parameters_.push_back({std::move(name), decode(value, true)});
  }
}

std::string call::decode(std::string_view encoded, bool in_query) {
  const auto checked = boost::urls::make_pct_string_view(encoded);
  if (!checked) {
    fault(in_quotes(encoded) + " has bad percent-encoding: write a % itself as %25");
    return {};
  }
  return checked->decode(boost::urls::encoding_opts{/*space_as_plus_=*/in_query});
}

std::string call::path(std::size_t index) {
  return decode(parts_.at(index), false);
}

std::vector<std::string> call::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const parameter& each : parameters_) {
    if (each.name == name) {
      found.push_back(each.value);
    }
  }
  return found;
}

std::optional<std::string> call::value(std::string_view name) {
  auto found = values(name);
  if (found.size() > 1) {
    fault(fmt::format("the parameter '{}' is repeated: give it once", name));
  }
  return found.empty() ? std::nullopt : std::optional{std::move(found.front())};
}

std::string call::tag(std::string_view name) {
  auto text = value(name);
  if (text) {
    require(check_label("tag", *text));
  }
  return std::move(text).value_or("");
}

bool call::flag(std::string_view name) {
  const auto text = value(name);
  if (text && text != "true" && text != "false") {
    fault(fmt::format("{}: {} is neither true nor false", name, in_quotes(*text)));
  }
  return text == "true";
}

// A session's name stands for writes that this node cannot see, and the latest level covers them.
consistency call::level() {
  const auto asked = value("consistency");
  if (asked == "stale") {
    return stale{};
  }
  if (asked && asked != "latest") {
    fault(
        fmt::format("consistency: {} is neither latest nor stale; for the level in between, send "
                    "a Quipu-Ticket header",
                    in_quotes(*asked)));
  }
  return request_.ticket && !request_.session && !asked ? consistency{sent_} : latest{};
}

std::string call::book(std::string_view spelled, std::string_view what) {
  auto [name, color] = take(parse_book(spelled, what));
  set_color(color);
  return std::move(name);
}

void call::set_color(const std::string& color) {
  if (fault_) {
    return;
  }
  if (color_ && color_ != color) {
    fault(fmt::format("this request cannot span the colors '{}' and '{}': send one for each",
                      *color_, color));
  }
  color_ = color;
}

void call::require(result<> checked, std::string_view subject) {
  if (!checked && !fault_) {
    fault_ = std::move(checked.error());
    if (!subject.empty()) {
      fault_->message = fmt::format("{}: {}", subject, fault_->message);
    }
  }
}

bool call::sound() {
  if (fault_) {
    refuse(*fault_);
  }
  return !fault_;
}

session* call::begin() {
  if (responder_->gone() || !sound()) {
    return nullptr;
  }
  session* found = take(sessions_.use(color_.value_or(std::string{main_color})));
  return sound() ? found : nullptr;
}

void call::observe(const ticket& reached) {
  reached_ = reached;
}

// A Ticket of another cluster does not join, and is left out.
void call::add_ticket(http_response& response) const {
  ticket covering =
      reached_ ? *reached_ : sessions_.position(color_.value_or(std::string{main_color}));
  std::ignore = covering.join(sent_);
  response.headers.append("Quipu-Ticket: ").append(covering.text()).append("\r\n");
}

void call::reply(http_response response) {
  if (!responder_->gone()) {
    add_ticket(response);
    responder_->reply(response);
  }
}

void call::reply_json(const boost::json::value& body, unsigned status) {
  reply({.status = status, .body = boost::json::serialize(body)});
}

void call::refuse(const error& why) {
  const unsigned status = status_of(why.code);
  reply({.status = status,
         .headers = status == 429 || status == 503 ? "Retry-After: 1\r\n" : "",
         .body = error_json(why)});
}

void call::begin_stream(std::string_view content_type) {
  if (!responder_->gone()) {
    http_response head{.content_type = content_type};
    add_ticket(head);
    responder_->begin_stream(head);
  }
}

std::string seq_text(seqnum seq) {
  return std::to_string(raw(seq));
}

std::string error_json(const error& why) {
  boost::json::object body{{"code", name_of(why.code)}, {"message", why.message}};
  if (why.code == error_code::condition_failed) {
    body["last"] = seq_text(why.last);
  }
  return boost::json::serialize(body);
}

}  // namespace quipu
