#pragma once

#include <functional>
#include <list>

#include "cluster/briefings.hpp"
#include "cluster/command_step.hpp"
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
  /// The relay of a closing color has finished.
  void on_closed(color_id color) { closed_.insert(color); }
  /// Answers the commands that are done, and returns what the others wish for.
  wishes advance(const situation& state, outbox& out);

  /// The nodes of the last configuration that was offered. They are dialled, to see if they are up.
  const std::vector<node_config>& proposed_nodes() const { return proposed_nodes_; }

private:
  struct open_command {
    address client;
    std::uint64_t id = 0;
    instant deadline;
    command_step next;
  };

  command_step begin(std::string_view name, const boost::json::object& argument,
                     const situation& state, outbox& out);
  static command_step ready();
  command_step actors(const std::string& path, const situation& state, outbox& out);
  command_step crash(const std::string& path, const situation& state, outbox& out) const;
  command_step apply(const boost::json::object& argument, instant now);
  static command_step drain(const std::string& node, bool cancel);
  static command_step lose_disk(const std::string& node);

  const cluster_config& config_;
  const node_config& self_;
  const stopwatch& timings_;
  std::list<open_command> commands_;
  /// Each lives as long as its command.
  std::vector<std::weak_ptr<inspection>> inspections_;
  std::uint64_t last_inspection_ = 0;
  std::vector<node_config> proposed_nodes_;
  std::set<color_id> closed_;
};

}  // namespace quipu
