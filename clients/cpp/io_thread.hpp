#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "clients/cpp/call.hpp"
#include "clients/cpp/endpoint.hpp"

namespace quipu {

/// The background thread that runs a client's connections and all of its callbacks.
class io_thread {
public:
  io_thread(std::vector<endpoint> nodes, duration timeout);
  ~io_thread();

  /// On the I/O thread this takes no lock. Any other thread waits while the backlog is full.
  void submit(client_call&& asked);
  /// Runs the task on the I/O thread, after what it has to send; or here and now, once stopped.
  void post(std::function<void()> task);
  /// Completes every callback. From a callback, that happens once the callback has returned.
  void stop();
  bool is_current() const;

  /// These two are for the I/O thread alone.
  ticket position() const;
  /// Why no node has accepted a connection so far, or nothing if one has.
  std::optional<std::string> unreachable() const;

private:
  class loop;
  std::shared_ptr<loop> loop_;
};

}  // namespace quipu
