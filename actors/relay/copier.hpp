#pragma once

#include "actors/library/service.hpp"
#include "actors/relay/cargo.hpp"

namespace quipu::relay {

/// Copies one target's parts from the broker, one entry at a time. Each entry ends with a Cursor
/// and is guarded on the Cursor before it, so however many stewards try, each part arrives once.
class copier {
public:
  /// `on_change` is called when it has made progress, or has failed and waits for `proceed`.
  copier(service_context& context, color_id broker, color_id target,
         prometheus::Counter& parts_copied, std::function<void()> on_change);

  /// The broker has parts for the target up to `last`, which `seen` covers.
  void extend(seqnum last, const ticket& seen);
  void proceed();

  /// The broker's records for the target are not needed any more up to here.
  seqnum through() const { return through_; }
  /// Only then may it be destroyed before its service.
  bool is_idle() const { return !busy_ && through_ >= due_; }
  boost::json::object inspect() const;

private:
  bool may_use_reserve() const;
  void find_cursor();
  void prepare_target();
  void read_parts();
  void write(cargo::load load);
  void adopt(seqnum cursor, seqnum through);
  /// Whether a Ticket is the target's. If not, it starts over.
  bool is_of_target(const ticket& given);
  void start_over(const error& why);

  /// A callback that ends the step under way, and starts over on an error.
  template <class Reply, class Handler>
  callback<Reply> then(Handler handle);

  service_context& context_;
  color_id broker_;
  color_id target_;
  prometheus::Counter& parts_copied_;
  std::function<void()> on_change_;

  session* target_log_ = nullptr;
  seqnum due_{};
  ticket due_ticket_;
  seqnum through_{};
  /// The target's last Cursor, once that is known.
  std::optional<seqnum> cursor_;
  cargo cargo_;
  unsigned cursors_written_ = 0;
  /// What it has written while the disks were full.
  std::size_t reserve_used_ = 0;
  bool busy_ = false;
  std::string last_failure_;
};

}  // namespace quipu::relay
