#include "clients/cpp/session_access.hpp"

namespace quipu {

result<consistency> session_access::level(read_level asked, consistency of_request) const {
  const bool is_default = !asked && std::holds_alternative<latest>(of_request);
  consistency chosen = asked ? std::move(*asked) : std::move(of_request);
  if (!position_) {
    return chosen;
  }
  if (auto* given = std::get_if<ticket>(&chosen)) {
    return given->join(position_->get()).map([&] { return chosen; });
  }
  return is_default ? position_->get() : chosen;
}

}  // namespace quipu
