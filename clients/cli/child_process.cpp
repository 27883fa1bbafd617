#include "clients/cli/child_process.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/cli/waiting.hpp"

namespace quipu {
namespace {

constexpr int cannot_execute = 127;

// Other threads may hold locks at the fork, so this makes system calls and nothing else.
[[noreturn]] void become(char* const* arguments, int output, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (getppid() == parent) {
    execv(arguments[0], arguments);
  }
  _exit(cannot_execute);
}

auto cannot_start() {
  return fail(error_code::io_failed,
              "cannot start a process: " + std::generic_category().message(errno));
}

}  // namespace

result<std::unique_ptr<child_process>> child_process::start(std::vector<std::string> words,
                                                            line_sink sink) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return cannot_start();
  }
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) {
    become(arguments.data(), ends[1], parent);
  }
  close(ends[1]);
  if (pid < 0) {
    close(ends[0]);
    return cannot_start();
  }
  return std::make_unique<child_process>(pid, ends[0], std::move(sink));
}

child_process::child_process(pid_t pid, int output, line_sink sink)
    : pid_{pid}, relay_{[this, output, sink = std::move(sink)] { relay(output, sink); }} {}

const std::optional<std::string>& child_process::ending() {
  reap(WNOHANG);
  return ending_;
}

void child_process::stop(duration patience) {
  if (!ending()) {
    ::kill(pid_, SIGTERM);
  }
  for (const instant deadline = steady_now() + patience; !ending() && steady_now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  kill();
}

void child_process::kill() {
  if (!ending()) {
    ::kill(pid_, SIGKILL);
    reap(0);
  }
}

void child_process::relay(int output, const line_sink& sink) {
  std::FILE* lines = fdopen(output, "r");
  std::array<char, 4096> line{};
  while (lines != nullptr && std::fgets(line.data(), line.size(), lines) != nullptr) {
    last_line_.assign(line.data(), std::strcspn(line.data(), "\n"));
    sink(last_line_);
  }
  lines != nullptr ? std::fclose(lines) : close(output);
}

void child_process::reap(int wait_options) {
  int status = 0;
  if (ending_ || waitpid(pid_, &status, wait_options) == 0) {
    return;
  }
  relay_.join();
  ending_ = WIFSIGNALED(status) ? fmt::format("was killed by signal {}", WTERMSIG(status))
                                : fmt::format("exited with status {}{}{}", WEXITSTATUS(status),
                                              last_line_.empty() ? "" : ": ", last_line_);
}

}  // namespace quipu
