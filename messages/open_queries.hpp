#pragma once

#include <map>
#include <vector>

#include "messages/client.capnp.h"
#include "messages/logbook.hpp"
#include "messages/message.hpp"

namespace quipu {

/// A session's queries that have no page yet. Asking one again is harmless.
class open_queries {
public:
  struct request {
    /// Its book and tag mean what those of a Query of this kind do.
    query range;
    std::optional<std::string> aux_to_set;
    bool cache_only = false;
    std::string prefix;
    std::uint64_t fingerprint = 0;
    /// Its type says which kind of query this is.
    std::variant<callback<page>, callback<aux_value>, callback<book_list>, callback<tag_list>,
                 callback<std::optional<receipt>>>
        done;
    instant wait_until;
    instant deadline;

    void refuse(const error& why) const;
  };

  void add(request asked);
  void take_output(cluster_id cluster, color_id color, instant now, std::vector<message>& output);
  void receive(wire::Pages::Reader reply, const ticket& position);
  void start_over() { first_unsent_ = 0; }
  void expire(instant now, const error& why);
  /// Fails those that any connection has carried.
  void give_up_sent(const error& why);

  bool busy() const { return !open_.empty(); }

private:
  void give_up(std::uint64_t id, const error& why);
  void refuse(std::uint64_t id, const error& why);

  std::map<std::uint64_t, request> open_;
  std::uint64_t next_id_ = 1;
  std::uint64_t first_unsent_ = 0;
  std::uint64_t first_never_sent_ = 0;
};

}  // namespace quipu
