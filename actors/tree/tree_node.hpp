#pragma once

#include <string>

#include "actors/tree/merged_requests.hpp"

namespace quipu {

/// Stands between a color's owner and its engines. It has one request on its way up at a time, so
/// its parent hears from it once a round, whatever the load below.
class tree_node final : public role {
public:
  tree_node(std::string name, const address& parent) : name_{std::move(name)}, parent_{parent} {}

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  boost::json::object inspect() const override;

private:
  std::string name_;
  address parent_;
  merged_requests gathering_;
  merged_requests asked_;
  std::uint64_t requests_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace quipu
