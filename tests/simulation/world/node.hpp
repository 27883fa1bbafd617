#pragma once

#include <functional>
#include <map>

#include "cluster/config.hpp"
#include "tests/simulation/world/actor.hpp"
#include "tests/simulation/world/disk.hpp"

namespace quipu::simulation {

/// How a process is ended from outside. Only a power cut takes what is unsynced, and tells no peer.
enum class ending : std::uint8_t { kill, power_cut };
enum class stall : std::uint8_t { none, writes, everything };

/// One machine, and the host of the process on it. Like a service manager, it starts a process that
/// has exited or failed to boot again, unless it was told to end it.
class node {
public:
  /// A client's side of a connection.
  struct caller {
    std::function<void(const message&)> receive;
    std::function<void()> reset;
  };

  node(world& around, std::size_t position);
  node(const node&) = delete;
  ~node();

  void start();
  void end(ending how);
  /// Ends the process in the middle of its `changes`th next change to the disk.
  void end_at_change(ending how, std::uint64_t changes);
  /// As SIGTERM does.
  void terminate();
  void pause(bool paused);
  void set_stall(stall what);
  /// The process must have ended.
  void wipe();

  bool running() const { return !actors_.empty(); }
  bool paused() const { return paused_; }
  bool terminating() const { return terminating_; }
  const std::map<address, std::shared_ptr<actor>>& actors() const { return actors_; }

  std::uint32_t accept(caller client);
  void from_client(std::uint32_t connection, message request);
  void hang_up(std::uint32_t connection);

  /// Sends mail on its way, past any interceptor.
  void post(envelope mail);
  /// Puts mail for this node into a mailbox or a connection.
  void arrive(envelope mail);
  void tell_supervisor(message news);

  // For its actors.
  void apply(effect::any asked);
  void on_crash(address crashed, const std::string& why);
  void on_fuse_blown() { end(fuse_ending_); }
  instant steady_clock() const;
  log_time wall_clock() const;
  duration disk_delay(bool writes);
  bool hangs(bool writes) const {
    return stall_ == stall::everything || (writes && stall_ == stall::writes);
  }

  const std::size_t index;
  const std::string name;
  const node_id id;
  disk storage;
  /// The cluster.toml that its next process will read. Without one it is not started. If it would
  /// archive every closed segment, the node has an archive.
  std::optional<config_file> file;
  duration clock_error{};
  /// Of each use of the disk, besides the usual time.
  duration disk_lag{};
  /// Set while the disk is failing or full, which alone excuses a failure to boot.
  bool disk_ails = false;

private:
  void boot();
  void boot_later();
  void tear_down(ending how);
  void nudge_actors();

  void carry_out(effect::send mail);
  void carry_out(effect::wake_at) {}
  void carry_out(const effect::log& entry);
  void carry_out(effect::start asked);
  void carry_out(effect::stop asked);
  void carry_out(const effect::dial& asked);
  void carry_out(effect::hang_up asked);
  void carry_out(effect::exit asked);

  address supervisor() const { return {id, role_kind::supervisor}; }

  world& world_;
  bool wanted_ = false;
  bool paused_ = false;
  bool terminating_ = false;
  stall stall_ = stall::none;
  ending fuse_ending_ = ending::kill;
  duration uptime_at_zero_{};
  std::map<address, std::shared_ptr<actor>> actors_;
  std::map<std::uint32_t, caller> connections_;
  std::uint32_t last_connection_ = 0;
};

}  // namespace quipu::simulation
