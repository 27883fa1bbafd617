#pragma once

#include "cluster/situation.hpp"

namespace quipu {

struct listed_actor {
  std::string path;
  address at;
};

/// Every actor that the layout calls for, and this node's own even if it is in none.
std::vector<listed_actor> list_actors(const layout& agreed, const node_config& self);

/// Asks actors for their accounts of themselves, and waits only briefly for those that can answer.
class inspection {
public:
  inspection(std::vector<listed_actor> actors, std::uint64_t id, const situation& state,
             outbox& out);

  void on(wire::Inspected::Reader account, const address& actor);
  /// One object for each actor, once all have answered or the time is up.
  std::optional<boost::json::array> result(const situation& state) const;

private:
  std::vector<listed_actor> actors_;
  std::uint64_t id_;
  instant deadline_;
  std::size_t asked_ = 0;
  std::map<address, message> accounts_;
};

}  // namespace quipu
