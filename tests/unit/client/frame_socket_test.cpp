#include "messages/frame_socket.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>
#include <doctest/doctest.h>

#include "messages/client.capnp.h"

namespace quipu {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using namespace std::chrono_literals;

message command_of(std::uint64_t id, std::size_t bytes) {
  draft<wire::Command> command{bytes};
  command->setId(id);
  command->setArgument(as_text(std::string(bytes, static_cast<char>('a' + id % 26))));
  return command.done();
}

std::string framed(const message& body) {
  const frame_header header = header_for(body);
  return std::string{header.data(), header.size()}.append(body.bytes().view());
}

struct side {
  void start(std::optional<peer_limits> limits = peer_limits{}) {
    frames = frame_socket::start(
        std::move(socket), [this](message each) { received.push_back(std::move(each)); },
        [this](error why) { end = std::move(why); }, limits);
  }

  tcp::socket socket;
  std::shared_ptr<frame_socket> frames;
  std::vector<message> received;
  std::optional<error> end;
};

struct socket_pair {
  socket_pair() {
    tcp::acceptor acceptor{loop, {asio::ip::address_v4::loopback(), 0}};
    near.socket.connect(acceptor.local_endpoint());
    acceptor.accept(far.socket);
  }

  void run_until(const std::function<bool()>& reached) {
    while (!reached()) {
      loop.restart();
      REQUIRE(loop.run_one_for(60s) == 1);
    }
  }

  asio::io_context loop;
  side near{tcp::socket{loop}};
  side far{tcp::socket{loop}};
};

TEST_CASE_FIXTURE(socket_pair, "frames of every size arrive whole and in order before a close") {
  near.start(std::nullopt);
  far.start();
  std::vector<message> sent;
  for (std::uint64_t id = 0; id < 300; ++id) {
    sent.push_back(command_of(id, id % 50 == 7 ? 3_MiB : id * id));
    near.frames->send(sent.back());
  }
  near.frames->close();
  run_until([&] { return far.end.has_value(); });
  CHECK(std::ranges::equal(far.received, sent, {}, framed, framed));
  CHECK(far.end->code == error_code::unavailable);
  CHECK(!near.end);
}

TEST_CASE_FIXTURE(socket_pair, "a frame that trickles in byte by byte is put together") {
  far.start();
  near.socket.set_option(tcp::no_delay{true});
  for (const char byte : framed(command_of(1, 20)) + framed(command_of(2, 0))) {
    asio::write(near.socket, asio::buffer(&byte, 1));
    loop.poll();
  }
  run_until([&] { return far.received.size() == 2; });
  CHECK(far.received[1].as<wire::Command>().getId() == 2);
}

TEST_CASE_FIXTURE(socket_pair, "after a bad frame, a last message still reaches the peer") {
  std::string bytes = framed(command_of(1, 100));
  error_code expected = error_code::invalid;
  SUBCASE("malformed") {
    bytes.replace(sizeof(frame_header), 16, 16, '\x7f');
  }
  SUBCASE("oversized") {
    bytes[12] = 1;
    expected = error_code::too_large;
  }
  asio::write(near.socket, asio::buffer(bytes + std::string(32_KiB, 'x')));
  near.start();
  far.start();
  run_until([&] { return far.end.has_value(); });
  CHECK(far.end->code == expected);
  CHECK(far.received.empty());

  far.frames->send(command_of(9, 0));
  far.frames->close();
  run_until([&] { return near.end.has_value(); });
  CHECK(near.received.size() == 1);
}

TEST_CASE_FIXTURE(socket_pair, "a peer that is stuck loses its connection") {
  SUBCASE("in the middle of a frame") {
    far.start(peer_limits{.patience = 10ms});
    asio::write(near.socket, asio::buffer(framed(command_of(1, 100)).substr(0, 40)));
  }
  SUBCASE("not reading") {
    far.start(peer_limits{.patience = 10ms});
    for (int count = 0; count < 12; ++count) {
      far.frames->send(command_of(1, 4_MiB));
    }
  }
  SUBCASE("with too much output waiting") {
    far.start(peer_limits{.output_bytes = 1_MiB, .patience = 1h});
    far.frames->send(command_of(1, 2_MiB));
  }
  run_until([&] { return far.end.has_value(); });
  CHECK(far.end->code == error_code::unavailable);
}

TEST_CASE_FIXTURE(socket_pair, "reading pauses while output piles up, and then resumes") {
  far.start(peer_limits{.pause_bytes = 1_MiB});
  for (int count = 0; count < 12; ++count) {
    far.frames->send(command_of(1, 4_MiB));
  }
  asio::write(near.socket, asio::buffer(framed(command_of(1, 0))));
  run_until([&] { return far.received.size() == 1; });
  asio::write(near.socket, asio::buffer(framed(command_of(2, 0))));
  loop.run_for(20ms);
  CHECK(far.received.size() == 1);

  near.start();
  run_until([&] { return far.received.size() == 2 && near.received.size() == 12; });
}

}  // namespace
}  // namespace quipu
