#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// All that the routes know of HTTP.

namespace quipu {

struct http_request {
  /// HEAD is given as GET.
  std::string method;
  std::string target;
  std::string body;
  bool wants_events = false;

  std::optional<std::string> host;
  std::optional<std::string> origin;
  std::optional<std::string> fetch_site;
  std::optional<std::string> ticket;
  std::optional<std::string> session;
  std::optional<std::string> idempotency_key;
  std::optional<std::string> last_event_id;
  std::optional<std::string> content_type;
  std::optional<std::string> if_match;
  std::optional<std::string> if_none_match;
};

struct http_response {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  /// Whole lines, each ending in CRLF. They never hold text that a user chose freely.
  std::string headers;
  std::string body;
};

/// Answers one request, with a reply or with a stream. It never calls back from within one of its
/// functions, and they do nothing once the client is `gone`.
class http_responder {
public:
  virtual ~http_responder() = default;

  virtual void reply(const http_response& response) = 0;
  /// Sends the response's head. The body follows in parts.
  virtual void begin_stream(const http_response& head) = 0;
  /// `on_written` runs once the socket has taken the part, which must not be empty.
  virtual void stream(std::string_view part, std::function<void()> on_written) = 0;
  virtual void end_stream() = 0;
  virtual bool gone() const = 0;
  /// The client has stopped sending. Usually it has gone, but `gone` gives it two seconds more.
  virtual bool hung_up() const = 0;
};

}  // namespace quipu
