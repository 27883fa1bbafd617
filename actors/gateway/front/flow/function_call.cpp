#include "actors/gateway/front/flow/function_call.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/host_name_verification.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>
#include <openssl/hmac.h>

#include "actors/gateway/front/flow/protocol_json.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost_error = boost::system::error_code;

std::string signature(const std::string& secret, std::string_view body) {
  const auto seconds = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  const std::string covered = fmt::format("{}.{}", seconds, body);
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
       reinterpret_cast<const unsigned char*>(covered.data()), covered.size(), digest.data(),
       nullptr);
  return fmt::format("t={},v1={:02x}", seconds, fmt::join(digest, ""));
}

asio::ssl::context& verifying_context() {
  static asio::ssl::context context = [] {
    asio::ssl::context made{asio::ssl::context::tls_client};
    made.set_default_verify_paths();
    made.set_verify_mode(asio::ssl::verify_peer);
    SSL_CTX_set_min_proto_version(made.native_handle(), TLS1_2_VERSION);
    return made;
  }();
  return context;
}

class function_call : public std::enable_shared_from_this<function_call> {
public:
  function_call(const asio::any_io_executor& executor, function_address address,
                std::string request, callback<std::string> done)
      : address_{std::move(address)},
        request_{std::move(request)},
        done_{std::move(done)},
        resolver_{executor},
        socket_{executor},
        deadline_{executor} {}

  void start(duration timeout) {
    deadline_.expires_after(timeout);
    deadline_.async_wait([self = shared_from_this(), timeout](boost_error cancelled) {
      if (!cancelled) {
        self->give_up("did not answer within " + format_duration(timeout));
      }
    });
    resolver_.async_resolve(
        address_.host, std::to_string(address_.port), tcp::resolver::numeric_service,
        [self = shared_from_this()](boost_error failure, const tcp::resolver::results_type& found) {
          if (self->goes_on(failure, "could not be looked up")) {
            asio::async_connect(
                self->socket_, found,
                [self](boost_error refusal, const tcp::endpoint&) { self->on_connected(refusal); });
          }
        });
  }

  void stop() {
    done_ = nullptr;
    boost_error ignored;
    socket_.close(ignored);
    resolver_.cancel();
    deadline_.cancel();
  }

private:
  using io_handler = std::function<void(boost_error, std::size_t)>;

  void on_connected(boost_error failure) {
    if (!goes_on(failure, "could not be reached")) {
      return;
    }
    if (!address_.secure) {
      return send();
    }
    auto& tls = tls_.emplace(socket_, verifying_context());
    tls.set_verify_callback(asio::ssl::host_name_verification{address_.host});
    SSL_set_tlsext_host_name(tls.native_handle(), address_.host.c_str());
    tls.async_handshake(asio::ssl::stream_base::client,
                        [self = shared_from_this()](boost_error refusal) {
                          if (self->goes_on(refusal, "failed the TLS handshake")) {
                            self->send();
                          }
                        });
  }

  // A server may answer, and stop reading, before it has the whole request.
  void send() {
    expect_answer();
    io_handler then = [self = shared_from_this()](boost_error /*failure*/, std::size_t /*size*/) {
      self->request_ = {};
      self->receive();
    };
    tls_ ? asio::async_write(*tls_, asio::buffer(request_), std::move(then))
         : asio::async_write(socket_, asio::buffer(request_), std::move(then));
  }

  void expect_answer() {
    parser_.emplace().eager(true);
    parser_->body_limit(exchange_body_bytes);
  }

  void receive() {
    io_handler then = [self = shared_from_this()](boost_error failure, std::size_t size) {
      self->on_received(failure, size);
    };
    tls_ ? tls_->async_read_some(asio::buffer(chunk_), std::move(then))
         : socket_.async_read_some(asio::buffer(chunk_), std::move(then));
  }

  void on_received(boost_error failure, std::size_t size) {
    unparsed_.append(chunk_.data(), size);
    if (failure == asio::error::eof && parser_->got_some()) {
      parser_->put_eof(failure);
    } else if (!failure) {
      failure = parse();
    }
    if (!goes_on(failure, "gave no usable answer")) {
      return;
    }
    const unsigned status = parser_->is_header_done() ? parser_->get().result_int() : 200;
    if (status != 200) {
      give_up(fmt::format("answered {}{}", status,
                          status / 100 == 3 ? ", and redirects are not followed" : ""));
    } else if (parser_->is_done()) {
      finish(std::move(parser_->get().body()));
    } else {
      receive();
    }
  }

  boost_error parse() {
    boost_error failure;
    while (!failure && !unparsed_.empty() && !parser_->is_done()) {
      unparsed_.erase(0, parser_->put(asio::buffer(unparsed_), failure));
      if (parser_->is_done() && parser_->get().result_int() / 100 == 1) {
        expect_answer();
      }
    }
    const bool may_wait = failure == http::error::need_more && unparsed_.size() < 4 * chunk_.size();
    return may_wait ? boost_error{} : failure;
  }

  bool goes_on(boost_error failure, std::string_view problem) {
    if (failure) {
      give_up(fmt::format("{}: {}", problem, failure.message()));
    }
    return done_ != nullptr;
  }

  void give_up(std::string_view problem) {
    finish(fail(error_code::unavailable,
                fmt::format("the endpoint at {} {}", address_.authority, problem)));
  }

  void finish(result<std::string> outcome) {
    const callback<std::string> done = std::move(done_);
    stop();
    if (done) {
      done(std::move(outcome));
    }
  }

  function_address address_;
  std::string request_;
  callback<std::string> done_;
  tcp::resolver resolver_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer deadline_;
  std::optional<http::response_parser<http::string_body>> parser_;
  std::array<char, 16_KiB> chunk_{};
  std::string unparsed_;
};

}  // namespace

std::shared_ptr<void> call_function(const asio::any_io_executor& executor,
                                    const function_address& address, const endpoint& callee,
                                    std::string_view body, callback<std::string> done) {
  std::string request = fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: quipu/" QUIPU_VERSION
      "\r\nContent-Type: application/json\r\nContent-Length: {}\r\nQuipu-Signature: {}\r\n"
      "Connection: close\r\n\r\n{}",
      address.target, address.authority, body.size(), signature(callee.secret, body), body);
  const auto started =
      std::make_shared<function_call>(executor, address, std::move(request), std::move(done));
  started->start(callee.timeout);
  return {started.get(), [started](void* /*same*/) { started->stop(); }};
}

}  // namespace quipu::flow
