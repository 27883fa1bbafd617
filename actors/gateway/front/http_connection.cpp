#include "actors/gateway/front/http_connection.hpp"

#include <array>
#include <limits>
#include <utility>

#include <spdlog/spdlog.h>

#include "actors/gateway/front/call.hpp"
#include "actors/gateway/front/http_codec.hpp"
#include "actors/gateway/front/routes.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr unsigned idle_seconds = 120;
/// For all of a request to arrive, and for a write to make any progress.
constexpr unsigned transfer_seconds = 30;
constexpr unsigned drain_seconds = 10;
/// A client that stops sending has usually gone, but may have closed only its own side.
constexpr unsigned half_closed_seconds = 2;

constexpr std::size_t read_bytes = 16_KiB;
/// Keeps the kernel from holding megabytes for each subscriber that has stopped reading.
constexpr int stream_socket_bytes = 128_KiB;

void release(std::string& bytes) {
  bytes.clear();
  if (bytes.capacity() > read_bytes) {
    bytes.shrink_to_fit();
  }
}

class http_connection : public client_connection,
                        public http_responder,
                        public std::enable_shared_from_this<http_connection> {
public:
  http_connection(tcp::socket socket, connection_set& connections, color_sessions& sessions,
                  metrics& counts)
      : socket_{std::move(socket)},
        connections_{connections},
        sessions_{sessions},
        counts_{counts} {}

  void start(const result<>& admission) {
    socket_.set_option(tcp::no_delay{true}, ignored_);
    if (!admission) {
      refuse(admission.error());
    }
    read();
  }

  void reply(const http_response& response) override {
    if (phase_ == phase::answering) {
      count(response);
      codec_.write(response, queued_);
      enter(phase::answered);
      write();
    }
  }

  void begin_stream(const http_response& head) override {
    if (phase_ == phase::answering) {
      count(head);
      socket_.set_option(tcp::socket::send_buffer_size{stream_socket_bytes}, ignored_);
      codec_.write_stream_head(head, queued_);
    }
  }

  void stream(std::string_view part, std::function<void()> on_written) override {
    if (phase_ == phase::answering) {
      codec_.write_stream_part(part, queued_);
      on_written_ = std::move(on_written);
      write();
    }
  }

  void end_stream() override {
    if (phase_ == phase::answering) {
      codec_.write_stream_part({}, queued_);
      enter(phase::answered);
      write();
      proceed();
    }
  }

  bool gone() const override { return phase_ == phase::closed; }
  bool hung_up() const override { return gone() || input_ended_; }

  void close() override {
    if (std::exchange(phase_, phase::closed) != phase::closed) {
      socket_.close(ignored_);
      on_written_ = nullptr;
      connections_.remove(*this);
    }
  }

  void evict() override {
    if (phase_ == phase::receiving && writing_.empty()) {
      refuse({error_code::overloaded, "too many requests are arriving at once: try again"});
    } else {
      close();
    }
  }

  void on_second() override {
    if (gone() || ++seconds_ <= patience()) {
      return;
    }
    if (phase_ == phase::receiving) {
      refuse({error_code::invalid,
              fmt::format("the request did not arrive within {}s", transfer_seconds)});
    } else {
      close();
    }
  }

private:
  enum class phase : std::uint8_t { idle, receiving, answering, answered, draining, closed };

  void enter(phase next) {
    phase_ = next;
    seconds_ = 0;
  }

  unsigned patience() const {
    if (!writing_.empty() || phase_ == phase::receiving) {
      return transfer_seconds;
    }
    if (phase_ == phase::answering) {
      return input_ended_ ? half_closed_seconds : std::numeric_limits<unsigned>::max();
    }
    return phase_ == phase::draining ? drain_seconds : idle_seconds;
  }

  bool awaits_request() const { return phase_ == phase::idle || phase_ == phase::receiving; }

  /// Makes a completion handler that does nothing once closed, and lets no exception out.
  template <auto Step>
  auto guarded() {
    return [self = shared_from_this()](boost::system::error_code failure, std::size_t size) {
      try {
        if (!self->gone()) {
          (*self.*Step)(failure, size);
        }
      } catch (const std::exception& unexpected) {
        spdlog::error("an HTTP connection failed, and is closed: {}", unexpected.what());
        self->close();
      }
    };
  }

  // Reading goes on during an answer, to notice a client that leaves.
  void read() {
    const bool has_room = awaits_request() || input_.size() < read_bytes || !codec_.keeps_alive();
    if (has_room && !gone() && !input_ended_ && !std::exchange(reading_, true)) {
      socket_.async_read_some(asio::buffer(arrived_), guarded<&http_connection::on_read>());
    }
  }

  void on_read(boost::system::error_code failure, std::size_t size) {
    reading_ = false;
    input_ended_ = failure.failed();
    seconds_ = input_ended_ ? 0 : seconds_;
    if (failure && failure != asio::error::eof) {
      close();
    } else if (codec_.keeps_alive() || awaits_request()) {
      input_.append(arrived_.data(), size);
    }
    proceed();
  }

  void write() {
    if (gone()) {
      return;
    }
    if (writing_.empty()) {
      writing_.swap(queued_);
    }
    if (!writing_.empty() && !std::exchange(write_pending_, true)) {
      seconds_ = 0;
      socket_.async_write_some(asio::buffer(writing_) + written_,
                               guarded<&http_connection::on_write>());
    }
    connections_.hold(*this,
                      codec_.held_bytes() + input_.size() + writing_.size() + queued_.size());
  }

  void on_write(boost::system::error_code failure, std::size_t size) {
    if (failure) {
      close();
      return;
    }
    seconds_ = 0;
    written_ += size;
    if (written_ == writing_.size()) {
      release(writing_);
      written_ = 0;
    }
    write_pending_ = false;
    write();
    proceed();
  }

  void proceed() {
    if (writing_.empty() && on_written_) {
      std::exchange(on_written_, nullptr)();
    }
    if (writing_.empty() && phase_ == phase::answered) {
      finish_answer();
    }
    if (awaits_request() && !input_.empty()) {
      take_request();
    }
    if (input_ended_ && phase_ == phase::receiving) {
      refuse({error_code::invalid, "the request was cut short"});
    } else if (input_ended_ && (phase_ == phase::idle || phase_ == phase::draining)) {
      close();
    }
    read();
  }

  // Closing with input unread would reset the connection, and the client could lose the answer.
  void finish_answer() {
    if (codec_.keeps_alive()) {
      codec_.reset();
      enter(phase::idle);
    } else {
      socket_.shutdown(tcp::socket::shutdown_send, ignored_);
      enter(phase::draining);
    }
  }

  void take_request() {
    if (phase_ == phase::idle) {
      enter(phase::receiving);
    }
    auto request = codec_.read(input_, queued_);
    if (!request) {
      refuse(request.error());
    } else if (*request) {
      enter(phase::answering);
      route(*call_for(std::move(**request)));
    }
    write();
  }

  void refuse(const error& why) {
    codec_.give_up();
    release(input_);
    enter(phase::answering);
    call_for({})->refuse(why);
  }

  std::shared_ptr<call> call_for(http_request request) {
    return std::make_shared<call>(std::move(request), shared_from_this(), sessions_, counts_);
  }

  void count(const http_response& response) {
    counts_.http_requests.Increment();
    if (response.status >= 500) {
      counts_.http_errors.Increment();
    }
  }

  tcp::socket socket_;
  boost::system::error_code ignored_;
  connection_set& connections_;
  color_sessions& sessions_;
  metrics& counts_;
  http_codec codec_{body_limit};
  phase phase_ = phase::idle;
  /// Since the phase began, or a write last made progress.
  unsigned seconds_ = 0;

  std::array<char, read_bytes> arrived_;
  std::string input_;
  bool reading_ = false;
  bool input_ended_ = false;

  // The socket is given `writing_`, which must not move, so new output gathers in `queued_`.
  std::string queued_;
  std::string writing_;
  std::size_t written_ = 0;
  bool write_pending_ = false;
  std::function<void()> on_written_;
};

}  // namespace

void serve_http(tcp::socket socket, const result<>& admission, connection_set& connections,
                color_sessions& sessions, metrics& counts) {
  const auto connection =
      std::make_shared<http_connection>(std::move(socket), connections, sessions, counts);
  connections.add(connection);
  connection->start(admission);
}

}  // namespace quipu
