#pragma once

#include <map>
#include <vector>

#include "messages/library.capnp.h"
#include "messages/library.hpp"

namespace quipu {

/// A session's calls to one library that have no reply yet.
class open_calls {
public:
  void add(library_call asked, instant now, duration timeout, callback<library_reply> done);
  void take_output(library to, cluster_id cluster, color_id color, instant now,
                   std::vector<message>& output);
  void receive(const message& replies, const ticket& position);
  void start_over();
  void expire(instant now, const error& why);
  /// Fails those that any connection has carried.
  void give_up_sent(const error& why);

  bool busy() const { return !open_.empty(); }

private:
  struct request {
    library_call call;
    callback<library_reply> done;
    instant wait_until;
    instant deadline;
  };
  struct outgoing {
    std::uint64_t id = 0;
    const request* asked = nullptr;
    seqnum position{};
  };

  static message calls_of(library to, const std::vector<outgoing>& packed, std::size_t bytes,
                          instant now);
  void give_up(std::uint64_t id, const error& why);
  void finish(std::uint64_t id, result<library_reply> outcome);

  std::map<std::uint64_t, request> open_;
  std::size_t open_bytes_ = 0;
  std::uint64_t next_id_ = 1;
  std::uint64_t first_unsent_ = 0;
  std::uint64_t first_never_sent_ = 0;
  std::size_t owed_bytes_ = 0;
};

}  // namespace quipu
