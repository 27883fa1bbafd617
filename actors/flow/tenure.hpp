#pragma once

#include "actors/library/service.hpp"

namespace quipu::flow {

/// A steward's time in charge: from its fence record until a write fails or may have. Every entry
/// is guarded on that record, so the log refuses those of any earlier tenure. What a tenure holds
/// in memory is never repaired: the next one reads it from the log again.
class tenure {
public:
  tenure(service_context& context, const receipt& fenced);

  service_context& context() const { return context_; }
  session& log() const { return context_.log(); }
  seqnum fence() const { return fence_; }
  /// The last record that it has written.
  seqnum written() const { return written_; }

  /// In log time. It never goes back.
  log_time now();
  /// Sorts after any that was given before, by this tenure or an earlier one.
  std::string next_serial();
  std::string random_key();

  /// Fails while the color's disks are full, when nothing new may be decided.
  result<> check_space() const;
  /// Appends under the fence. If the outcome is unknown, the tenure ends instead of calling `done`.
  void append(entry sent, callback<receipt> done);
  /// Reads a tag from `from` up to what has been written, until `take` returns false.
  void read(std::string tag, std::optional<seqnum> from, std::function<bool(const record&)> take,
            callback<void> done);

  void end(const error& why);
  const std::optional<error>& ending() const { return ending_; }

  /// Makes a callback that does nothing once the tenure has ended.
  template <class Action>
  auto guarded(Action action) const {
    return [self = std::weak_ptr{self_}, action = std::move(action)](auto&&... arguments) mutable {
      if (const auto alive = self.lock(); alive && !(*alive)->ending_) {
        action(std::forward<decltype(arguments)>(arguments)...);
      }
    };
  }

  void after_pause(duration pause, std::function<void()> action) const;

private:
  friend class alarm;

  void read_on(query range, std::function<bool(const record&)> take, callback<void> done);

  service_context& context_;
  seqnum fence_;
  seqnum written_;
  log_time now_;
  std::uint64_t serial_ = 0;
  std::optional<error> ending_;
  std::shared_ptr<tenure*> self_ = std::make_shared<tenure*>(this);
};

/// Rings at most once for each setting, and not once it is destroyed.
class alarm {
public:
  explicit alarm(const tenure& owner) : owner_{owner.self_} {}
  alarm(alarm&&) = delete;
  ~alarm() { clear(); }

  void set(instant time, std::function<void()> action);
  void clear();

private:
  std::weak_ptr<tenure*> owner_;
  std::optional<alarm_id> set_;
};

}  // namespace quipu::flow
