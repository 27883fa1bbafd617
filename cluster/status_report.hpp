#pragma once

#include <boost/json/object.hpp>

#include "cluster/situation.hpp"

namespace quipu {

/// How long each recent term took to begin, as this node saw it.
class stopwatch {
public:
  /// `led` is whether this node ended the last term, and so knows what agreeing took.
  void record(const reconfiguration& event, duration pause, bool led);
  boost::json::object describe(const reconfiguration& event) const;

private:
  struct timing {
    std::string color;
    term_id term{};
    duration pause{};
    bool led = false;
  };

  std::vector<timing> timings_;
};

/// The answer to the command `status`. `config` stands in for the layout until there is one.
boost::json::object describe_cluster(const situation& state, const cluster_config& config,
                                     const std::string& own_name, const stopwatch& timings);

}  // namespace quipu
