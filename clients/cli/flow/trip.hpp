#pragma once

#include "clients/cli/requests.hpp"
#include "messages/flow/terms.hpp"

// The example workflow: a trip books a hotel and a flight, and waits to be approved.

namespace quipu::flow {

struct trip_options {
  /// The point at which the process kills itself, or empty.
  std::string crash_at;
  duration lease = usual_lease;
};

result<std::string> parse_crash_point(std::string_view text);
/// Runs a worker for the flow `trip` until it is interrupted.
result<> work_on_trips(client& cluster, const trip_options& options);
/// Narrates a trip whose worker, a process that is given `urls`, dies halfway.
result<> show_trip(client& cluster, const std::string& urls);

}  // namespace quipu::flow
