#pragma once

#include <string>
#include <vector>

#include "actors/relay/chore.hpp"
#include "messages/relay/parts.hpp"

namespace quipu::relay {

/// Tells the appends whose home is this color which way to go. The choice for an idempotency key is
/// logged here, so that a repeat finds the first append even if it would now get another broker.
class planner {
public:
  planner(service_context& context, color_id home);

  void take(const incoming_call& call);
  void reconsider_held();

private:
  struct request {
    incoming_call call;
    std::vector<std::string> colors;
    std::string key;
    std::uint64_t fingerprint = 0;
    color_id shunned{};
    seqnum void_choice{};
  };

  void consider(request asked);
  void log_choice(const request& asked, const itinerary& fresh);
  void read_choice(const request& asked, const receipt& logged);
  void on_choice(const request& asked, const itinerary& chosen);
  void look_for_part(const request& asked, const itinerary& chosen, seqnum from);
  void choose_again(request asked, seqnum dead_end);

  /// A callback that answers the request with any error.
  template <class Reply, class Handler>
  static callback<Reply> then(const request& asked, Handler handle);

  service_context& context_;
  color_id home_;
  /// They may fare better once this node has the routes that their sender has.
  std::vector<request> held_;
  chore recheck_;
  bool retention_set_ = false;
};

}  // namespace quipu::relay
