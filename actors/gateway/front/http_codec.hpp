#pragma once

#include <memory>
#include <string>

#include "actors/gateway/front/http.hpp"
#include "messages/error.hpp"

namespace quipu {

/// HTTP/1.0 and 1.1 for one connection, with no socket: reads a request, and writes its answer.
class http_codec {
public:
  /// `body_limit` is asked once a request's head has been read.
  explicit http_codec(std::size_t (*body_limit)(const http_request&));
  ~http_codec();

  /// Takes from the front of `input` what belongs to the request, and returns it once it is whole.
  /// Adds to `output` if the client is waiting for leave to send its body.
  result<std::optional<http_request>> read(std::string& input, std::string& output);
  /// Of the request that is half read.
  std::size_t held_bytes() const;
  /// Forgets that request. The connection cannot be kept alive after its answer.
  void give_up();

  void write(const http_response& response, std::string& output) const;
  /// A stream is the connection's last answer.
  void write_stream_head(const http_response& head, std::string& output);
  /// An empty part ends the stream.
  void write_stream_part(std::string_view part, std::string& output) const;

  bool keeps_alive() const;
  /// Gets ready for the next request.
  void reset();

private:
  class parser;
  std::unique_ptr<parser> parser_;
  std::size_t (*body_limit_)(const http_request&);
};

}  // namespace quipu
