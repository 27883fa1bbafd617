#include "messages/frame_socket.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <boost/asio/post.hpp>

namespace quipu {
namespace {

namespace asio = boost::asio;
using std::chrono::steady_clock;

constexpr std::size_t header_bytes = sizeof(frame_header);
/// Asio passes no more than this to one system call.
constexpr std::size_t gathered_buffers = 64;

std::string describe(const boost::system::error_code& failure) {
  return failure == asio::error::eof ? "the connection was closed" : failure.message();
}

}  // namespace

std::shared_ptr<frame_socket> frame_socket::start(asio::ip::tcp::socket socket,
                                                  std::function<void(message)> on_message,
                                                  std::function<void(error)> on_end,
                                                  std::optional<peer_limits> limits) {
  auto started = std::make_shared<frame_socket>(passkey{}, std::move(socket), limits);
  started->on_message_ = std::move(on_message);
  started->on_end_ = std::move(on_end);
  started->read();
  return started;
}

frame_socket::frame_socket(passkey /*unused*/, asio::ip::tcp::socket socket,
                           std::optional<peer_limits> limits)
    : socket_{std::move(socket)},
      watchdog_{socket_.get_executor()},
      limits_{limits},
      read_at_{steady_clock::now()} {
  boost::system::error_code shown_by_the_first_read;
  socket_.set_option(asio::ip::tcp::no_delay{true}, shown_by_the_first_read);
}

void frame_socket::send(message body) {
  if (phase_ == phase::closing || phase_ == phase::closed) {
    return;
  }
  unwritten_bytes_ += header_bytes + body.size();
  output_.push_back({header_for(body), std::move(body)});
  if (limits_ && unwritten_bytes_ > limits_->output_bytes) {
    break_off("the peer does not read what it is sent");
  } else if (output_.size() == 1) {
    written_at_ = steady_clock::now();
    write();
  }
}

void frame_socket::close() {
  release_callbacks();
  if (phase_ == phase::closing || phase_ == phase::closed) {
    return;
  }
  phase_ = phase::closing;
  // Closing with input unread would reset the connection, and the peer could lose the last message.
  read();
  if (output_.empty()) {
    finish_output();
  }
}

void frame_socket::abort() {
  release_callbacks();
  break_off({});
}

void frame_socket::read() {
  const bool paused = limits_ && unwritten_bytes_ > limits_->pause_bytes;
  const bool wants_input = phase_ == phase::closing || (phase_ == phase::open && !paused);
  if (reading_ || !wants_input) {
    return;
  }
  std::array<asio::mutable_buffer, 2> space{{{}, asio::buffer(staging_) + staged_bytes_}};
  if (incoming_) {
    space[0] = asio::buffer(incoming_->body.data(), incoming_->body.size()) + incoming_->filled;
  }
  reading_ = true;
  socket_.async_read_some(space, [self = shared_from_this()](auto failure, std::size_t size) {
    self->reading_ = false;
    if (!failure) {
      self->on_read(size);
    } else if (failure == asio::error::eof && self->limits_ && self->phase_ == phase::open &&
               (self->incoming_ || self->staged_bytes_ > 0)) {
      self->reject({error_code::invalid, "the connection ended in the middle of a frame"});
    } else if (self->phase_ != phase::closing || self->output_.empty()) {
      self->break_off(describe(failure));
    }
  });
  watch();
}

void frame_socket::on_read(std::size_t size) {
  read_at_ = steady_clock::now();
  if (phase_ == phase::open) {
    const std::size_t direct =
        incoming_ ? std::min(size, incoming_->body.size() - incoming_->filled) : 0;
    if (incoming_) {
      incoming_->filled += direct;
    }
    std::string_view input{staging_.data(), staged_bytes_ + size - direct};
    while (phase_ == phase::open && take_frame(input)) {
      deliver();
    }
    staged_bytes_ = phase_ == phase::open ? input.size() : 0;
    std::memmove(staging_.data(), input.data(), staged_bytes_);
  }
  read();
}

// Moves the front of `input` into the incoming frame, and says whether that is now whole.
bool frame_socket::take_frame(std::string_view& input) {
  if (!incoming_) {
    if (input.size() < header_bytes) {
      return false;
    }
    frame_header header;
    input.remove_prefix(input.copy(header.data(), header_bytes));
    auto announced = parse_header(header);
    if (!announced) {
      reject(std::move(announced.error()));
      return false;
    }
    incoming_ = {announced->type, buffer{announced->size}};
  }
  auto& [type, body, filled] = *incoming_;
  const std::size_t copied = input.copy(body.data() + filled, body.size() - filled);
  input.remove_prefix(copied);
  filled += copied;
  return filled == body.size();
}

void frame_socket::deliver() {
  auto checked = message::checked(incoming_->type, std::move(incoming_->body));
  incoming_.reset();
  if (checked) {
    on_message_(std::move(*checked));
  } else {
    reject(std::move(checked.error()));
  }
}

void frame_socket::write() {
  gathered_.clear();
  std::size_t skipped = front_written_bytes_;
  for (auto frame = output_.begin(); frame != output_.end() && gathered_.size() < gathered_buffers;
       ++frame) {
    gathered_.push_back(asio::buffer(frame->header) + skipped);
    skipped -= std::min(skipped, header_bytes);
    gathered_.push_back(asio::buffer(frame->body.bytes().view()) + std::exchange(skipped, 0));
  }
  socket_.async_write_some(std::span{gathered_},
                           [self = shared_from_this()](auto failure, std::size_t size) {
                             if (failure) {
                               self->break_off(describe(failure));
                             } else if (self->phase_ != phase::closed) {
                               self->on_written(size);
                             }
                           });
  watch();
}

void frame_socket::on_written(std::size_t size) {
  const bool was_paused = phase_ == phase::open && !reading_;
  written_at_ = steady_clock::now();
  unwritten_bytes_ -= size;
  front_written_bytes_ += size;
  while (!output_.empty() && front_written_bytes_ >= header_bytes + output_.front().body.size()) {
    front_written_bytes_ -= header_bytes + output_.front().body.size();
    output_.pop_front();
  }
  if (!output_.empty()) {
    write();
  } else if (phase_ == phase::closing) {
    finish_output();
  }
  if (was_paused) {
    read_at_ = written_at_;
    read();
  }
}

// The peer answers by closing its side, which ends the last read.
void frame_socket::finish_output() {
  boost::system::error_code failure;
  socket_.shutdown(asio::ip::tcp::socket::shutdown_send, failure);
  if (failure || !reading_) {
    break_off({});
    return;
  }
  written_at_ = steady_clock::now();
  watch();
}

// The timer is left to run out rather than cancelled, so that steady traffic never touches it.
void frame_socket::watch() {
  const auto since = watching_ ? std::nullopt : stalled_since();
  if (!since) {
    return;
  }
  const auto deadline = *since + limits_.value_or(peer_limits{}).patience;
  watching_ = true;
  watchdog_.expires_at(deadline);
  watchdog_.async_wait([self = shared_from_this(), since](auto /*cancelled*/) {
    self->watching_ = false;
    if (self->stalled_since() == since) {
      self->break_off("the peer has stopped in the middle of a message");
    }
    self->watch();
  });
}

std::optional<steady_clock::time_point> frame_socket::stalled_since() const {
  if (phase_ == phase::closing) {
    return written_at_;
  }
  if (phase_ == phase::closed || !limits_) {
    return std::nullopt;
  }
  const bool half_received = reading_ && (incoming_ || staged_bytes_ > 0);
  if (output_.empty()) {
    return half_received ? std::optional{read_at_} : std::nullopt;
  }
  return half_received ? std::min(read_at_, written_at_) : written_at_;
}

void frame_socket::reject(error why) {
  phase_ = phase::rejected;
  release_callbacks();
  on_end_(std::move(why));
}

void frame_socket::break_off(std::string why) {
  if (std::exchange(phase_, phase::closed) == phase::closed) {
    return;
  }
  boost::system::error_code ignored;
  socket_.close(ignored);
  watchdog_.cancel();
  asio::post(socket_.get_executor(), [self = shared_from_this(), why = std::move(why)] {
    if (!self->muted_) {
      self->release_callbacks();
      self->on_end_({error_code::unavailable, why});
    }
  });
}

// In a later turn, because one of them may be running. They may hold the owner of this socket.
void frame_socket::release_callbacks() {
  if (!std::exchange(muted_, true)) {
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      self->on_message_ = nullptr;
      self->on_end_ = nullptr;
    });
  }
}

}  // namespace quipu
