#include "actors/host/socket_scribe.hpp"

#include <algorithm>
#include <span>

namespace quipu::hosting {
namespace {

constexpr std::size_t ahead_bytes = 64_KiB;
/// This much is written without waiting for the round to end, while it is still in the CPU's cache.
constexpr std::size_t eager_write_bytes = 256_KiB;
/// A buffer that a burst has grown past this is given back.
constexpr std::size_t kept_buffer_bytes = 4_MiB;

caf::io::connection_handle next_handle() {
  static std::int64_t last = 0;
  return caf::io::connection_handle::from_int(++last);
}

void release_if_grown(std::vector<char>& bytes) {
  if (bytes.capacity() > kept_buffer_bytes) {
    bytes = std::vector<char>{};
  }
}

}  // namespace

socket_scribe::socket_scribe(event_loop& loop, boost::asio::ip::tcp::socket socket,
                             std::function<void()> closed)
    : scribe{next_handle()},
      loop_{loop},
      socket_{std::move(socket)},
      closed_{std::move(closed)},
      ahead_(ahead_bytes) {
  // A socket that refuses these is already broken, and its first read will say so.
  boost::system::error_code ignored;
  socket_.set_option(boost::asio::ip::tcp::no_delay{true}, ignored);
  socket_.non_blocking(true, ignored);
}

void socket_scribe::close() {
  boost::system::error_code ignored;
  socket_.close(ignored);
}

void socket_scribe::graceful_shutdown() {
  detach(&loop_, /*invoke_disconnect_message=*/false);
}

void socket_scribe::configure_read(caf::io::receive_policy::config policy) {
  if (policy.second > max_transfer_bytes) {
    close();
    return;
  }
  wanted_ = policy.second;
  if (!std::exchange(reading_, true)) {
    rd_buf().resize(wanted_);
    read();
  }
}

std::vector<char>& socket_scribe::rd_buf() {
  return wanted_ > ahead_bytes ? large_ : small_;
}

void socket_scribe::read() {
  const std::array<boost::asio::mutable_buffer, 2> targets{boost::asio::buffer(rd_buf()) + filled_,
                                                           boost::asio::buffer(ahead_)};
  socket_.async_read_some(targets,
                          [self = shared()](boost::system::error_code failure, std::size_t count) {
                            if (failure) {
                              self->io_failure(&self->loop_, caf::io::network::operation::read);
                              std::exchange(self->closed_, nullptr)();
                              return;
                            }
                            self->take(count);
                            // The next read most often finds nothing, so the replies to this one go
                            // first.
                            self->loop_.after_round(chore::read_socket, [self] { self->read(); });
                          });
}

void socket_scribe::take(std::size_t count) {
  const std::size_t in_place = std::min(count, wanted_ - filled_);
  std::span<const char> rest{ahead_.data(), count - in_place};
  filled_ += in_place;
  while (filled_ == wanted_ && socket_.is_open()) {
    consume(&loop_, nullptr, wanted_);
    release_if_grown(large_);
    rd_buf().resize(wanted_);
    filled_ = std::min(wanted_, rest.size());
    std::copy_n(rest.data(), filled_, rd_buf().data());
    rest = rest.subspan(filled_);
  }
}

void socket_scribe::flush() {
  if (unsent_.empty() || congested_) {
    return;
  }
  if (unsent_.size() >= eager_write_bytes) {
    write();
  } else if (!std::exchange(write_due_, true)) {
    loop_.after_round(chore::write_socket, [self = shared()] {
      self->write_due_ = false;
      self->write();
    });
  }
}

void socket_scribe::write() {
  while (!congested_ && !(sending_.empty() && unsent_.empty())) {
    if (sending_.empty()) {
      sending_.swap(unsent_);
    }
    boost::system::error_code failure;
    sent_ += socket_.write_some(boost::asio::buffer(sending_) + sent_, failure);
    // A broken socket is left for the read to report, after it has taken what did arrive.
    if (sent_ == sending_.size() || (failure && failure != boost::asio::error::would_block)) {
      sent_ = 0;
      sending_.clear();
      release_if_grown(sending_);
    } else {
      write_when_ready();
    }
  }
}

void socket_scribe::write_when_ready() {
  congested_ = true;
  socket_.async_wait(boost::asio::socket_base::wait_write,
                     [self = shared()](boost::system::error_code /*seen_by_the_write*/) {
                       self->congested_ = false;
                       self->write();
                     });
}

}  // namespace quipu::hosting
