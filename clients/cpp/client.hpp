#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "clients/cpp/logbooks.hpp"

namespace quipu {

struct client_options {
  /// How long a request is retried before it fails, beyond a read's own wait.
  duration timeout = std::chrono::seconds{30};
  /// How long `connect` tries to find a node. With zero it returns at once, having tried none.
  duration connect_timeout = std::chrono::milliseconds{1500};
};

/// A connection to a cluster. It batches what is asked, moves between nodes as they fail, and
/// retries so that each append takes effect once, in the order of the calls.
class client : public logbooks {
public:
  /// `urls` is one or more of `http://host:port`, separated by commas.
  static result<client> connect(std::string_view urls, const client_options& options = {});

  client(client&&) = default;
  client& operator=(client&&) = delete;
  /// Completes every callback. A write that has been sent fails with `outcome_unknown`.
  ~client();

  /// An operator's command, such as "status". The argument and the answer are JSON objects.
  result<std::string> command(std::string name, std::string argument = "{}");
  void command(std::string name, std::string argument, callback<std::string> done);

  /// Runs a task on the I/O thread, where calls are cheapest and callbacks cannot race with it.
  void post(std::function<void()> task);

private:
  friend class context;

  explicit client(std::shared_ptr<io_thread> thread) : logbooks{std::move(thread), nullptr} {}
  result<> find_node(duration patience);
};

}  // namespace quipu
