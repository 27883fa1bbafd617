#include "clients/cli/waiting.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include <fmt/format.h>

#include "messages/spelling.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> interruption_seen = false;

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interruption_seen = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() {
  return interruption_seen;
}

result<> wait_until(std::string_view what, duration patience,
                    const std::function<result<bool>()>& reached) {
  const instant start = steady_now();
  while (!interrupted()) {
    if (const auto done = reached(); !done || *done) {
      return done.map([](bool) {});
    }
    const duration waited = steady_now() - start;
    if (waited >= patience) {
      return fail(error_code::unavailable,
                  fmt::format("gave up waiting for {} after {}", what, format_duration(patience)));
    }
    std::this_thread::sleep_for(std::clamp<duration>(waited / 4, 5ms, 200ms));
  }
  return fail(error_code::refused, "interrupted");
}

}  // namespace quipu
