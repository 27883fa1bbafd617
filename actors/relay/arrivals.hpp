#pragma once

#include <map>

#include "actors/library/service.hpp"

namespace quipu::relay {

/// Tells senders where the parts from one broker have landed in this color. It learns that from the
/// Manifests alone, so it outlasts any steward and the broker itself.
class arrivals {
public:
  arrivals(service_context& context, std::string manifests);

  void await(seqnum part, const incoming_call& call);
  /// Ends the waits that are over, and takes up what has failed.
  void tick();
  /// Only then may it be destroyed before its service.
  bool is_idle() const { return waiting_.empty() && !following_ && !searching_; }

private:
  struct landing {
    seqnum seq{};
    log_time time{};
  };

  /// The seqnums between which a part's Manifest lies.
  struct search {
    seqnum part{};
    seqnum low{};
    seqnum high{};
  };

  /// The parts that a page names.
  struct listed {
    seqnum lowest = max_seqnum;
    seqnum highest{};
  };

  void proceed();
  void follow();
  void narrow(search range);
  listed take_in(const page& manifests);
  void settle(seqnum part, const result<message>& answer);
  static message message_of(const landing& landed);

  service_context& context_;
  std::string book_;
  std::multimap<seqnum, incoming_call> waiting_;
  std::map<seqnum, landing> recent_;
  /// The newest Manifest and the newest part that have been seen. Both only grow along the book.
  std::optional<seqnum> last_manifest_;
  seqnum last_part_{};
  bool following_ = false;
  bool searching_ = false;
};

}  // namespace quipu::relay
