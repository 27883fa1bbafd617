#pragma once

#include <deque>
#include <map>

#include "actors/role.hpp"
#include "cluster/layout.hpp"

namespace quipu {

struct ballot {
  std::uint64_t round = 0;
  boot_id boot{};

  auto operator<=>(const ballot&) const = default;
};

ballot ballot_from(wire::Ballot::Reader stored);
void write(wire::Ballot::Builder to, const ballot& from);

/// What a node must never forget. See VaultState in cluster.capnp.
struct vault_state {
  std::string cluster_name;
  std::string node_name;
  disk_id disk{};
  /// Both are Layouts: the one in force, and the one accepted to follow it.
  std::optional<message> layout;
  ballot promised;
  ballot accepted;
  std::optional<message> value;

  static result<vault_state> from(buffer bytes);
  message encode() const;
};

/// A node's part as a voter. It keeps the vault's state, and no vote leaves before it is synced.
class acceptor {
public:
  explicit acceptor(vault_state loaded);

  /// Begins the next instance.
  void adopt(const message& agreed, outbox& out);
  /// For a Prepare or an Accept on the layout in force.
  void vote(const envelope& request, outbox& out);
  void on_saved(std::uint64_t serial, outbox& out);
  void save(outbox& out);

  const vault_state& state() const { return state_; }
  std::uint64_t synced_version() const { return synced_version_; }

private:
  struct unsynced {
    std::uint64_t serial = 0;
    std::uint64_t version = 0;
    /// One for each proposer: a later vote says all that an earlier one did.
    std::map<address, message> votes;
  };

  std::uint64_t version() const;
  message current_vote() const;

  vault_state state_;
  std::uint64_t serial_ = 0;
  std::uint64_t synced_version_;
  std::deque<unsynced> unsynced_;
};

}  // namespace quipu
