#pragma once

#include <boost/json/value.hpp>

#include "tests/simulation/checks/coverage.hpp"

namespace quipu::simulation {

/// A simulated cluster under observation: what both the seeded runs and the scenarios start from.
class trial {
public:
  trial(std::uint64_t seed, const tuning& tuned, const pace& usual, verbosity level,
        std::size_t machines = most_nodes);

  /// Hands out the shape's cluster.toml, and starts the nodes that are new. It applies nothing.
  void install(const shape& wanted);

  client& new_client(node& first, const client::habits& usual = {});
  const operation& submit(client& by, operation::any_request request, history::listener done = {});
  history& history_of(const std::string& color) { return histories_.at(color); }
  bool clients_busy() const;
  record_id new_record_id() { return last_record_ = after(last_record_); }

  // These let time pass, and so are not for use within an event.

  /// Failing that within a generous time, the cluster has made no progress.
  void wait_until(const std::function<bool()>& done, const char* what);
  const operation& await(const operation& asked);
  result<boost::json::value> command(node& through, const std::string& name,
                                     const boost::json::object& argument = {});

  /// Judges all that has happened in a color, whose `members` claim to hold `copies` of it.
  void check(const std::string& color, const std::vector<node*>& members, std::size_t copies);

  /// Of simulated time. A node that has flapped is held back for up to 8 s.
  static constexpr duration patience = 30s;

  world around;
  ledger wire{around};
  coverage reached;

private:
  tuning tuned_;
  record_id last_record_{};
  std::deque<client> clients_;
  std::map<std::string, history> histories_;
};

/// Whether a status shows the cluster as configured, with every node up and every copy in place.
bool is_whole(const boost::json::value& status);

}  // namespace quipu::simulation
