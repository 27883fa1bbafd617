#pragma once

#include <deque>

#include "tests/simulation/world/client.hpp"

namespace quipu::simulation {

/// One request of one client, and what came of it.
struct operation {
  using any_request = std::variant<entry, query, aux_request, book_query>;

  std::size_t number = 0;
  const client* by = nullptr;
  any_request request;
  /// The furthest position that any client had been shown when it began.
  seqnum floor{};

  std::variant<std::monostate, error, receipt, page, aux_value, book_list> reply;
  instant ended;
  /// Of the reply's Ticket.
  seqnum position{};

  bool answered() const { return reply.index() != 0; }
  const error* failure() const { return std::get_if<error>(&reply); }
};

/// What the clients of one color asked and were told, in the order in which they asked.
class history {
public:
  using listener = std::function<void(const operation&)>;

  explicit history(world& around) : world_{around} {}

  const operation& submit(client& by, operation::any_request request, listener done = {});
  const std::deque<operation>& operations() const { return operations_; }
  /// The Ticket of the last reply, whoever got it.
  const ticket& last_ticket() const { return last_ticket_; }

  /// The lowest that the color has been configured with.
  std::uint32_t min_copies = most_nodes;

private:
  template <class Reply>
  callback<Reply> recorder(operation& asked, listener done);
  void check_synced(const operation& acknowledged) const;

  world& world_;
  std::deque<operation> operations_;
  seqnum floor_{};
  ticket last_ticket_;
};

}  // namespace quipu::simulation
