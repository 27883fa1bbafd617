#pragma once

#include <functional>
#include <list>

#include "cluster/briefings.hpp"
#include "cluster/coordinator.hpp"
#include "cluster/inspection.hpp"
#include "cluster/status_report.hpp"

namespace quipu {

/// Carries out operators' commands. Each is a step that is tried again whenever something has
/// changed, until it has an answer; meanwhile it says what it wishes the coordinator to do.
class operator_desk {
public:
  operator_desk(const cluster_config& config, const node_config& self, const stopwatch& timings)
      : config_{config}, self_{self}, timings_{timings} {}

  void take(const envelope& command, const situation& state, outbox& out);
  void on(wire::Inspected::Reader account, const address& actor);
  /// Answers the commands that are done, and returns what the others wish for.
  wishes advance(const situation& state, outbox& out);

  /// The nodes of the last configuration that was offered. They are dialled, to see if they are up.
  const std::vector<node_config>& proposed_nodes() const { return proposed_nodes_; }

private:
  /// Nothing while the command waits.
  using progress = std::optional<result<boost::json::value>>;
  using step = std::function<progress(const situation&, wishes&)>;

  struct open_command {
    address client;
    std::uint64_t id = 0;
    instant deadline;
    step next;
  };

  step begin(std::string_view name, const boost::json::object& argument, const situation& state,
             outbox& out);
  static step ready();
  step actors(const std::string& path, const situation& state, outbox& out);
  step crash(const std::string& path, const situation& state, outbox& out) const;
  step apply(const boost::json::object& argument, instant now);
  static step drain(const std::string& node, bool cancel);
  static step lose_disk(const std::string& node);
  step swap(const std::string& color, const std::string& to, const situation& state) const;

  const cluster_config& config_;
  const node_config& self_;
  const stopwatch& timings_;
  std::list<open_command> commands_;
  /// Each lives as long as its command.
  std::vector<std::weak_ptr<inspection>> inspections_;
  std::uint64_t last_inspection_ = 0;
  std::vector<node_config> proposed_nodes_;
};

}  // namespace quipu
