#include "messages/flow/protocol.hpp"

#include <algorithm>
#include <cmath>

namespace quipu::flow {

duration retry_policy::pause_after(std::uint32_t failures) const {
  constexpr duration longest = std::chrono::days{365};
  const auto most = static_cast<double>(std::clamp(max_delay, duration::zero(), longest).count());
  const double grown = static_cast<double>(delay.count()) * std::pow(factor, failures - 1);
  // The comparison also turns what is not a number into no pause.
  return duration{grown > 0 ? std::llround(std::min(grown, most)) : 0};
}

std::size_t size_of(const command& each) {
  constexpr std::size_t overhead = 192;
  return overhead + each.name.size() + each.key.size() + each.value.size() + each.ticket.size() +
         each.duration.size() + each.why.code.size() + each.why.message.size();
}

}  // namespace quipu::flow
