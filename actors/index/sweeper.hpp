#pragma once

#include <set>

#include "actors/index/index_work.hpp"

namespace quipu {

/// Erases what trims and the passing of log time have made garbage, a bounded step at a time. Its
/// list of jobs is in the table, so they outlive a restart and travel with a copy of the index.
class sweeper {
public:
  explicit sweeper(std::uint64_t deaths = 0) : deaths_{deaths} {}

  /// True if there was something to do.
  result<bool> step(table& rows, log_time now);
  /// The table may be another one now.
  void on_opened() { *this = sweeper{deaths_}; }
  /// Counts the steps in which records left the manifest.
  std::uint64_t deaths() const { return deaths_; }

private:
  bool sweep_stream(index_work& work);
  bool sweep_tags(index_work& work);
  // These three return where to go on, if they have not finished.
  std::optional<seqnum> sweep_chunks(index_work& work, const std::string& stream, seqnum from);
  std::optional<std::string> sweep_user_tags(index_work& work, std::string_view book,
                                             const std::string& from);
  std::optional<std::string> sweep_library_tags(index_work& work, std::string_view book,
                                                std::string from);
  void bury(index_work& work, std::string_view stream, const std::vector<run>& dead);
  void sweep_expired(index_work& work, log_time now);
  void erase_chunk(index_work& work, std::string_view key);

  std::uint64_t deaths_;
  std::size_t effort_ = 0;
  /// A step's cursor does not see the step's own changes, so it takes each stream once.
  std::set<std::string> swept_streams_;
  /// What the step has freed from users' books.
  std::vector<run> freed_;
  // Going on from where it was spares it the walk over the rows that it has erased.
  std::string next_stream_job_;
  std::string next_tags_job_;
  std::string last_reminder_;
  // Erased rows take space until they are compacted. These are the latest, all of one book.
  std::size_t erased_ = 0;
  std::string first_erased_;
  std::string last_erased_;
};

}  // namespace quipu
