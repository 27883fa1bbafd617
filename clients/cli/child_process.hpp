#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

#include "messages/error.hpp"

namespace quipu {

/// A program that dies with this object, or with the thread that started it. It has its own process
/// group, so that Ctrl-C reaches only its parent, which stops it in good order.
class child_process {
public:
  /// Called on a thread of its own with each line that the child prints, on either stream.
  using line_sink = std::function<void(std::string_view)>;

  static result<std::unique_ptr<child_process>> start(std::vector<std::string> words,
                                                      line_sink sink);
  child_process(pid_t pid, int output, line_sink sink);
  ~child_process() { kill(); }

  pid_t pid() const { return pid_; }
  /// Such as "exited with status 1: its last line", or nothing while it runs.
  const std::optional<std::string>& ending();
  /// SIGTERM, and then SIGKILL if `patience` runs out.
  void stop(duration patience);
  void kill();

private:
  void relay(int output, const line_sink& sink);
  void reap(int wait_options);

  pid_t pid_;
  std::optional<std::string> ending_;
  /// The relay's own until it has been joined.
  std::string last_line_;
  std::thread relay_;
};

}  // namespace quipu
