#pragma once

#include <string>
#include <string_view>

#include "clients/cpp/client.hpp"

namespace quipu {

/// One run of a function. Its position is a Ticket that takes in all that it writes and reads, and
/// it reads at that position: it sees its own writes and never goes back in time, through any node,
/// without the round that a latest read costs. Pass `latest{}` or `stale{}` as a read's last
/// argument to ask for those; a request's own `latest`, being the default, does not count as
/// asking.
///
/// Copies share one position. Once the client is destroyed, every call fails.
class context : public logbooks {
public:
  explicit context(const client& owner, ticket start = {});
  /// Continues, perhaps in another process, from what `text` returned.
  static result<context> from_text(const client& owner, std::string_view text);

  /// For a function that this one calls: it starts here, and then moves on its own.
  context child() const;
  /// Takes back the position of a child that has returned, or that child's `text`.
  result<> join(const context& returned);
  result<> join(std::string_view text);

  ticket position() const;
  std::string text() const { return position().text(); }

private:
  context(std::shared_ptr<io_thread> thread, ticket start);
};

}  // namespace quipu
