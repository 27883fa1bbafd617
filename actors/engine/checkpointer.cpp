#include "actors/engine/checkpointer.hpp"

namespace quipu {
namespace {

/// The layout has to remember every term that is not in enough saved indexes.
constexpr std::uint32_t most_unsaved_terms = 8;

}  // namespace

void checkpointer::on(wire::Stored::Reader stored) {
  saved_ = mark_from(stored.getMark());
  deaths_ = stored.getDeaths();
  retains_ = stored.getRetains();
}

bool checkpointer::is_over(const log_index& index, std::size_t times) const {
  return index.unsaved_runs() >= tuned_.checkpoint_runs * times ||
         unsaved_bytes_ >= tuned_.checkpoint_bytes * times;
}

bool checkpointer::save_if_due(const mark& at, bool wanted, log_index& index, judge& judging,
                               outbox& out) {
  if (!has_unsaved(at)) {
    return true;
  }
  unsaved_since_ = unsaved_since_.value_or(out.now);
  // Space comes back only once a trim is saved, and retention sees only what is.
  const duration age =
      index.unsaved_trims() || retains_ ? tuned_.checkpoint_age / 8 : tuned_.checkpoint_age;
  const bool due = wanted || is_over(index, 1) || out.now >= *unsaved_since_ + age ||
                   at.term >= after(handed_.term, most_unsaved_terms);
  if (!due || saving()) {
    return false;
  }
  judging.save_writers();
  out.send(out.local(role_kind::tables), index.take_checkpoint(at));
  handed_ = at;
  unsaved_bytes_ = 0;
  unsaved_since_.reset();
  metrics_.checkpoints.Increment();
  return true;
}

}  // namespace quipu
