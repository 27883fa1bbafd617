#pragma once

#include <map>

#include "actors/store/admission.hpp"
#include "actors/store/replays.hpp"

namespace quipu::stores {

/// The steward's work: it moves each store's horizon as history expires, and sweeps behind it, one
/// store at a time. Writes do not pass through the service, so it looks at the color's position
/// every few seconds, and at the stores only if that has moved.
class compactor {
public:
  using opener = std::function<shared_store(const std::string& name)>;

  compactor(grounds& shared, admission& door, replays& source, opener open)
      : around_{shared}, door_{door}, source_{source}, open_{std::move(open)} {}

  void look();
  /// How many stores have history that is yet to expire.
  std::size_t unfinished() const { return due_.size(); }

private:
  void look_later();
  void list_stores(std::string after, seqnum position);
  void visit_after(const std::string& last);
  void visit_outcomes();
  /// These give the time at which the store is next due, if it has work left.
  using due_time = std::optional<log_time>;
  void visit(const shared_store& store, callback<due_time> done);
  void judge(const shared_store& store, const record& oldest, callback<due_time> done);
  void advance_horizon(const shared_store& store, callback<void> done);

  grounds& around_;
  admission& door_;
  replays& source_;
  opener open_;
  seqnum listed_at_{};
  /// By book: the last record that was seen.
  std::map<std::string, seqnum> tails_;
  /// By store.
  std::map<std::string, log_time> due_;
  due_time outcomes_due_;
};

}  // namespace quipu::stores
