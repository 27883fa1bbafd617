#include "actors/gateway/front/http_codec.hpp"

#include <array>
#include <iterator>
#include <limits>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/compile.h>

#include "messages/limits.hpp"

namespace quipu {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

/// Fits a record's 64 tags of 512 bytes, with every byte percent-encoded.
constexpr std::size_t head_limit = 128_KiB;

struct kept_header {
  std::string_view name;
  std::optional<std::string> http_request::*value;
};

constexpr std::array<kept_header, 10> kept_headers{
    {{"Host", &http_request::host},
     {"Origin", &http_request::origin},
     {"Sec-Fetch-Site", &http_request::fetch_site},
     {"Quipu-Ticket", &http_request::ticket},
     {"Quipu-Session", &http_request::session},
     {"Idempotency-Key", &http_request::idempotency_key},
     {"Content-Type", &http_request::content_type},
     {"If-Match", &http_request::if_match},
     {"If-None-Match", &http_request::if_none_match},
     {"Last-Event-ID", &http_request::last_event_id}}};

error head_too_large() {
  return {error_code::too_large,
          fmt::format("the URL and headers are over the limit of {} bytes", head_limit)};
}

void write_head(const http_response& response, std::string& output) {
  const auto reason = http::obsolete_reason(http::int_to_status(response.status));
  fmt::format_to(std::back_inserter(output),
                 FMT_COMPILE("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\n"
                             "X-Content-Type-Options: nosniff\r\n{}"),
                 response.status, std::string_view{reason}, response.content_type,
                 response.headers);
}

}  // namespace

/// Keeps only what the routes use, so a request costs few allocations.
class http_codec::parser : public http::basic_parser<true> {
public:
  explicit parser(std::size_t (*limit_for)(const http_request&)) : limit_for_{limit_for} {
    header_limit(head_limit);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  result<> take_from(std::string& input) {
    std::string_view rest = input;
    for (beast::error_code failure; !failure && !fault_ && !rest.empty() && !is_done();) {
      const bool in_head = !is_header_done();
      const std::size_t used = put(boost::asio::buffer(rest), failure);
      rest.remove_prefix(used);
      head_bytes += in_head ? used : 0;
      const std::size_t unfinished = failure == http::error::need_more ? rest.size() : 0;
      if (failure == http::error::header_limit || head_bytes + unfinished > head_limit) {
        refuse(head_too_large());
      } else if (failure && failure != http::error::need_more) {
        refuse({error_code::invalid, "malformed HTTP request: " + failure.message()});
      }
    }
    input.erase(0, input.size() - rest.size());
    return fault_ ? fail(*fault_) : result<>{};
  }

  http_request request;
  std::size_t head_bytes = 0;
  bool is_head = false;
  bool is_http_10 = false;
  bool expects_continue = false;
  bool last_on_connection = false;

private:
  void refuse(error why) {
    if (!fault_) {
      fault_ = std::move(why);
    }
  }

  bool fits(std::uint64_t body_bytes) {
    if (body_bytes > most_body_bytes_) {
      refuse({error_code::too_large,
              fmt::format("the body is over the limit of {} bytes", most_body_bytes_)});
    }
    return !fault_;
  }

  void on_request_impl(http::verb verb, beast::string_view method, beast::string_view target,
                       int version, beast::error_code& /*failure*/) override {
    is_head = verb == http::verb::head;
    is_http_10 = version == 10;
    request.method = is_head ? "GET" : method;
    request.target = target;
  }

  void on_field_impl(http::field field, beast::string_view name, beast::string_view value,
                     beast::error_code& /*failure*/) override {
    if (field == http::field::accept) {
      request.wants_events |= !is_head && value.contains("text/event-stream");
    } else if (field == http::field::expect) {
      expects_continue = !is_http_10 && beast::iequals(value, "100-continue");
    } else if (field == http::field::transfer_encoding && !beast::iequals(value, "chunked")) {
      refuse({error_code::invalid, "the only Transfer-Encoding that is understood is chunked"});
    } else if (field == http::field::content_encoding && !beast::iequals(value, "identity")) {
      refuse({error_code::invalid, "no Content-Encoding is understood: send the body as it is"});
    } else if (!is_header_done()) {
      keep(name, value);
    }
  }

  void keep(std::string_view name, std::string_view value) {
    for (const kept_header& each : kept_headers) {
      if (beast::iequals(name, each.name) && std::exchange(request.*each.value, value)) {
        refuse({error_code::invalid, fmt::format("the {} header is repeated", each.name)});
      }
    }
  }

  void on_header_impl(beast::error_code& /*failure*/) override {
    if (!request.host && !is_http_10) {
      refuse({error_code::invalid, "the Host header is missing"});
    }
    last_on_connection = !keep_alive();
    most_body_bytes_ = limit_for_(request);
    if (const auto announced = content_length(); announced && fits(*announced)) {
      request.body.reserve(*announced);
    }
  }

  std::size_t on_body_impl(beast::string_view bytes, beast::error_code& /*failure*/) override {
    request.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  void on_chunk_header_impl(std::uint64_t size, beast::string_view /*extensions*/,
                            beast::error_code& /*failure*/) override {
    if (fits(size)) {
      fits(request.body.size() + size);
    }
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, beast::string_view bytes,
                                 beast::error_code& failure) override {
    return on_body_impl(bytes, failure);
  }

  void on_response_impl(int /*status*/, beast::string_view /*reason*/, int /*version*/,
                        beast::error_code& /*failure*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*size*/,
                         beast::error_code& /*failure*/) override {}
  void on_finish_impl(beast::error_code& /*failure*/) override {}

  std::size_t (*limit_for_)(const http_request&);
  std::size_t most_body_bytes_ = 0;
  std::optional<error> fault_;
};

http_codec::http_codec(std::size_t (*body_limit)(const http_request&))
    : parser_{std::make_unique<parser>(body_limit)}, body_limit_{body_limit} {}

http_codec::~http_codec() = default;

result<std::optional<http_request>> http_codec::read(std::string& input, std::string& output) {
  if (auto taken = parser_->take_from(input); !taken) {
    return fail(std::move(taken.error()));
  }
  if (parser_->is_done()) {
    parser_->head_bytes = 0;
    return std::exchange(parser_->request, {});
  }
  if (parser_->is_header_done() && std::exchange(parser_->expects_continue, false)) {
    output += "HTTP/1.1 100 Continue\r\n\r\n";
  }
  return std::nullopt;
}

std::size_t http_codec::held_bytes() const {
  return parser_->head_bytes + parser_->request.body.size();
}

void http_codec::give_up() {
  const http_request dropped = std::exchange(parser_->request, {});
  parser_->head_bytes = 0;
  parser_->last_on_connection = true;
}

void http_codec::write(const http_response& response, std::string& output) const {
  write_head(response, output);
  if (!keeps_alive() || parser_->is_http_10) {
    output += keeps_alive() ? "Connection: keep-alive\r\n" : "Connection: close\r\n";
  }
  fmt::format_to(std::back_inserter(output), FMT_COMPILE("Content-Length: {}\r\n\r\n"),
                 response.body.size());
  if (!parser_->is_head) {
    output += response.body;
  }
}

void http_codec::write_stream_head(const http_response& head, std::string& output) {
  parser_->last_on_connection = true;
  write_head(head, output);
  output += parser_->is_http_10 ? "" : "Transfer-Encoding: chunked\r\n";
  output += "Connection: close\r\n\r\n";
}

void http_codec::write_stream_part(std::string_view part, std::string& output) const {
  if (parser_->is_http_10) {
    output += part;
  } else {
    fmt::format_to(std::back_inserter(output), FMT_COMPILE("{:x}\r\n{}\r\n"), part.size(), part);
  }
}

bool http_codec::keeps_alive() const {
  return !parser_->last_on_connection;
}

// Beast's parser serves one message.
void http_codec::reset() {
  parser_ = std::make_unique<parser>(body_limit_);
}

}  // namespace quipu
