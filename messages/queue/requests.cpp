#include "messages/queue/requests.hpp"

#include <random>

#include <fmt/compile.h>

#include "messages/spelling.hpp"

namespace quipu::queues {

result<lease_receipt> lease_receipt::parse(std::string_view text) {
  if (const std::size_t dash = text.find('-'); dash != std::string_view::npos) {
    const auto id = parse_seqnum(text.substr(0, dash));
    const auto lease = parse_seqnum(text.substr(dash + 1));
    if (id && lease) {
      return lease_receipt{*id, *lease};
    }
  }
  return fail(error_code::invalid,
              in_quotes(text) + " is not a receipt: send back the one that the claim gave");
}

std::string lease_receipt::text() const {
  return fmt::format(FMT_COMPILE("{}-{}"), raw(id), raw(lease));
}

std::uint64_t random_token() {
  thread_local std::mt19937_64 tokens = [] {
    std::random_device source;
    std::seed_seq seed{source(), source(), source(), source()};
    return std::mt19937_64{seed};
  }();
  return tokens();
}

std::string dead_letter_queue(const settings& chosen, std::string_view queue) {
  if (!chosen.dead_letter.empty()) {
    return chosen.dead_letter;
  }
  constexpr std::string_view suffix = ".dead";
  std::string name{queue.substr(0, limits::name_bytes - suffix.size())};
  // Only the longest of names can be their own shortened name with the suffix.
  if (name + std::string{suffix} == queue) {
    name.pop_back();
  }
  return name.append(suffix);
}

}  // namespace quipu::queues
