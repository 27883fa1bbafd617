#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/library.hpp"
#include "messages/logbook.hpp"
#include "messages/message.hpp"

namespace quipu {

/// The client's half of client.capnp for one color, with no socket and no clock: it batches what is
/// asked, and resends across connections so that each entry applies once and in the order given.
/// The C++ client, the HTTP gateway and the simulator each carry one to a gateway.
///
/// The carrier connects, calls `connected`, and from then on sends what `take_output` returns and
/// passes on what arrives. When `receive` returns false or the connection breaks, it calls
/// `disconnected` and, after `retry_delay`, connects again. It calls `expire` every 50 ms or so
/// while the session is `busy`.
///
/// Each callback runs exactly once, perhaps before the call returns, and may make new requests.
class session {
public:
  /// A request fails once it has been unanswered for `timeout`, plus a read's own wait.
  session(std::string color, duration timeout);
  ~session();

  void append(entry request, instant now, callback<receipt> done);
  void read(query request, instant now, callback<page> done);
  void aux(aux_request request, instant now, callback<aux_value> done);
  void list(book_query request, instant now, callback<book_list> done);
  void tags(tag_query request, instant now, callback<tag_list> done);
  /// The accepted outcome that an idempotency key has, if any, at the latest level. Fails with
  /// `key_reused` if the key was spent with another fingerprint.
  void recall(std::string key, std::uint64_t fingerprint, instant now,
              callback<std::optional<receipt>> done);
  void call(library_call request, instant now, callback<library_reply> done);
  /// An operator's command, whose argument and answer are JSON.
  void command(std::string name, std::string argument, instant now, callback<std::string> done);

  void connected();
  /// False if the gateway has ended the connection.
  bool receive(const message& reply);
  /// `why` is what requests will be told if they run out of time, unless a Reset has said more.
  void disconnected(std::string why);
  /// Zero after a connection that worked; it grows while none does.
  duration retry_delay() const;

  std::vector<message> take_output();
  void expire(instant now);
  /// Only tells it the time.
  void advance(instant now);
  /// Fails every request at once, as if it had run out of time.
  void abandon(const std::string& why);

  bool busy() const;
  /// Of the entries that have no outcome yet. Past `session::backlog_bytes`, appends are refused.
  std::size_t pending_bytes() const;
  static constexpr std::size_t backlog_bytes = std::size_t{64} << 20U;
  /// Covers everything that this session has written or read.
  ticket position() const;
  /// The latest time that it was given, for requests that callbacks make.
  instant now() const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace quipu
