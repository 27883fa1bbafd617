#pragma once

#include <optional>
#include <vector>

#include "messages/flow/events.hpp"
#include "messages/ticket.hpp"

// The step protocol, as docs/step-protocol.md describes it.

namespace quipu::flow {

struct retry_policy {
  /// 0 sets no limit. By default 10 for a step, and no limit for a compensation.
  std::optional<std::uint32_t> attempts;
  duration delay = std::chrono::milliseconds{100};
  double factor = 2;
  duration max_delay = std::chrono::minutes{1};

  /// The pause after this many failures, at least one.
  duration pause_after(std::uint32_t failures) const;
};

struct command {
  command_type type{};
  std::uint32_t position = 0;
  std::optional<operation_kind> kind;
  std::string name;
  std::string key;
  std::string value;
  /// As users spell it, or empty.
  std::string duration;
  std::optional<std::uint32_t> transaction;
  std::uint32_t try_number = 0;
  std::string ticket;
  fault why;
  retry_policy retry;
  bool keep = false;
};

std::size_t size_of(const command& each);

struct attempt_id {
  std::string flow;
  std::string run;
  std::string key;
  std::uint32_t number = 0;
};

struct report {
  attempt_id of;
  std::uint32_t seen = 0;
  std::vector<command> commands;
};

/// A flow that a worker can run.
struct offer {
  std::string name;
  std::string version;
  bool draining = false;
};

struct exchange {
  std::string worker;
  std::vector<offer> flows;
  std::uint32_t take = 0;
  duration wait{};
  duration lease = usual_lease;
  std::vector<report> reports;
  /// The worker is a node's front, and takes the runs of every flow that has an endpoint.
  bool calls_endpoints = false;
  /// How many of `exchange_reply::colors` it knows. If there are more, its poll ends at once.
  std::uint32_t known_colors = 0;
};

struct endpoint {
  std::string version;
  std::string url;
  std::string secret;
  duration timeout = std::chrono::seconds{30};
  std::uint32_t concurrency = 64;
};

struct delivery {
  attempt_id to;
  bool task = false;
  bool more = false;
  bool over = false;
  std::uint32_t from = 0;
  std::string version;
  std::vector<event> events;
  /// With a task for a front.
  std::optional<endpoint> callee;
};

struct exchange_reply {
  std::vector<delivery> deliveries;
  /// For a front's poll of `main`: the other colors that have had an endpoint.
  std::vector<std::string> colors;
  quipu::ticket ticket;
};

}  // namespace quipu::flow
