#pragma once

#include <deque>

#include "actors/queue/errands.hpp"
#include "actors/queue/queue_state.hpp"

namespace quipu::queues {

/// Past this many resting messages no more are admitted, and past half the late ones are shelved.
inline constexpr std::size_t most_resting = 16384;

/// A shelf holds the messages that fall due in one second.
std::uint64_t shelf_of(log_time due);
log_time start_of(std::uint64_t shelf);

struct lane_head {
  seqnum seq{};
  log_time time{};
  std::uint32_t bytes = 0;
};

/// What is known of the pushes at a lane's cursor. It lasts from round to round.
struct lane_view {
  /// All that are below `next`.
  std::deque<lane_head> heads;
  seqnum next{};
  /// A cursor that has only counted.
  lane_cursor tally;
};

/// A page of a stream that is read whole.
struct unread_records {
  std::vector<record> records;
  bool more = false;
};

/// What a round needs to know besides the state.
struct survey_needs {
  /// How many messages its calls could take.
  std::size_t demand = 0;
  bool depth = false;

  bool looks_at_messages() const { return demand != 0 || depth; }
};

/// A queue's streams at one position, at or after the moment when the survey began.
class survey {
public:
  survey(errands& io, queue_state& state) : io_{io}, state_{state} {}

  /// Brings the state up to date as well.
  void begin(survey_needs needs);
  bool has_found_records() const;

  survey_needs needs;
  /// It has seen nothing later, and all that it looked for up to here.
  seqnum horizon{};
  /// Each has more heads than the demand, or all that there are.
  std::array<lane_view, all_lanes> lanes;
  /// The last record of `keyed`.
  seqnum last_keyed{};
  unread_records inbox;
  /// From the lane of delayed pushes.
  unread_records unsorted;
  /// The first shelf that is not empty, if it was looked for, and its records if it is due.
  std::optional<std::uint64_t> shelf;
  unread_records on_shelf;

private:
  void catch_up();
  void look_around();
  void check_last_step();
  void read_whole(std::string tag, seqnum from, unread_records& into);
  void read_lane(std::size_t lane, seqnum last);
  void count_lane(std::size_t lane, seqnum last);
  void find_shelf();

  errands& io_;
  queue_state& state_;
  /// The first step of the state that `lanes` go with.
  seqnum lanes_since_{};
};

}  // namespace quipu::queues
