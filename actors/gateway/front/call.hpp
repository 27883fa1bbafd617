#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <boost/json/value.hpp>

#include "actors/gateway/front/color_sessions.hpp"
#include "actors/gateway/front/http.hpp"
#include "messages/spelling.hpp"

namespace quipu {

class metrics;

/// The parts of a path that a route leaves open, still percent-encoded.
using path_parts = std::array<std::string_view, 3>;

/// One HTTP request on its way to a session and back. Reading it never fails: the first fault is
/// kept, and `begin` answers with it, so a route reads all that it needs and then acts.
class call : public std::enable_shared_from_this<call> {
public:
  call(http_request request, std::shared_ptr<http_responder> responder, color_sessions& sessions,
       const metrics& counts);

  http_request& request() { return request_; }
  http_responder& responder() { return *responder_; }
  const metrics& counts() const { return counts_; }
  color_sessions& sessions() { return sessions_; }
  /// What the request carried in Quipu-Ticket.
  const ticket& sent_ticket() const { return sent_; }

  /// `allowed` names the route's parameters, separated by spaces.
  void bind(path_parts parts, std::string_view query, std::string_view allowed);
  std::string path(std::size_t index);
  std::vector<std::string> values(std::string_view name) const;
  std::optional<std::string> value(std::string_view name);
  /// A tag, if the parameter is there; else empty.
  std::string tag(std::string_view name);
  bool flag(std::string_view name);
  consistency level();

  template <class T>
  std::optional<T> option(std::string_view name, result<T> (*parse)(std::string_view)) {
    const auto text = value(name);
    return text ? std::optional{take(parse(*text), name)} : std::nullopt;
  }

  /// Returns the own name of a book, or of `what` is spelled like one. Its color becomes the
  /// call's.
  std::string book(std::string_view spelled, std::string_view what = "book");
  void set_color(const std::string& color);

  /// `subject` names the part of the request that a fault is in.
  void require(result<> checked, std::string_view subject = {});
  void fault(std::string message) { require(fail(error_code::invalid, std::move(message))); }

  template <class T>
  T take(result<T> parsed, std::string_view subject = {}) {
    if (!parsed) {
      require(fail(std::move(parsed.error())), subject);
      return T{};
    }
    return std::move(*parsed);
  }

  /// Answers with the first fault, if there is one, and says whether the request is sound.
  bool sound();
  /// The session to ask, or null if the call has been answered or its client has gone.
  session* begin();

  /// A callback for the session, which answers any error itself.
  template <class T, class Handler>
  callback<T> then(Handler handle) {
    return [self = shared_from_this(), handle = std::move(handle)](result<T> outcome) {
      if (!outcome) {
        self->refuse(outcome.error());
        return;
      }
      if constexpr (requires { outcome->ticket; }) {
        self->observe(outcome->ticket);
      }
      handle(*self, std::move(*outcome));
    };
  }

  /// The reply's Ticket will cover this one.
  void observe(const ticket& reached);
  void reply(http_response response);
  void reply_json(const boost::json::value& body, unsigned status = 200);
  void refuse(const error& why);
  void begin_stream(std::string_view content_type);

private:
  struct parameter {
    std::string name;
    std::string value;
  };

  std::string decode(std::string_view encoded, bool in_query);
  void add_ticket(http_response& response) const;

  http_request request_;
  std::shared_ptr<http_responder> responder_;
  color_sessions& sessions_;
  const metrics& counts_;
  path_parts parts_;
  std::vector<parameter> parameters_;
  std::optional<std::string> color_;
  ticket sent_;
  std::optional<ticket> reached_;
  std::optional<error> fault_;
};

std::string seq_text(seqnum seq);
std::string error_json(const error& why);

}  // namespace quipu
