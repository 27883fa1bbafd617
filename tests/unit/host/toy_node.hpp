#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <sys/types.h>

#include "actors/gateway/front_door.hpp"
#include "actors/role.hpp"

namespace quipu::toys {

inline constexpr node_id node_a{1};
inline constexpr node_id node_b{2};

/// A role whose steps are the given functions.
struct script {
  std::function<void(outbox&)> start;
  std::function<void(const envelope&, outbox&)> receive;
  std::function<void(outbox&)> idle;
  std::function<void(outbox&)> wake;
};

void start_role(const address& where, script steps, outbox& out);

/// A numbered message of at least `bytes`, with contents that depend on the number.
message note(std::uint64_t number, std::size_t bytes = 0);
/// Throws if the contents are not those that were sent.
std::uint64_t number_of(const message& note);

/// A loopback port that is kept from other tests for as long as this lives.
class reserved_port {
public:
  reserved_port();
  reserved_port(const reserved_port&) = delete;
  ~reserved_port();

  std::string address() const;
  /// Connects, sends the bytes, and waits until the other end hangs up.
  void send_until_cut_off(std::string_view bytes) const;

private:
  int socket_;
  std::uint16_t number_ = 0;
};

struct toy_setup {
  node_id id = node_a;
  std::string cluster = "toys";
  std::vector<effect::peer> dials;
  /// Besides these steps, it logs "up N", "down N", "heard N" and "crashed ROLE: WHY".
  script supervisor;
  std::function<void(front_door&)> front_end;
};

/// A real host in a child process, observed through its log.
class toy_node {
public:
  toy_node(const reserved_port& port, const toy_setup& setup);
  toy_node(const toy_node&) = delete;
  ~toy_node();

  /// Waits for the text in the log, after the last text that was awaited. Fails the test if the
  /// process ends or a generous limit passes first.
  void await(std::string_view text);
  /// In the log up to the last text that was awaited.
  std::size_t count(std::string_view text) const;
  /// Has Shutdown sent to the supervisor.
  void poke() const;
  void signal(int number) const;
  int exit_status();

private:
  pid_t process_ = 0;
  int log_pipe_ = -1;
  std::string log_;
  std::size_t awaited_ = 0;
};

}  // namespace quipu::toys
