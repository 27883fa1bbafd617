#include "actors/queue/survey.hpp"

#include "messages/spelling.hpp"

namespace quipu::queues {
namespace {

constexpr std::uint32_t unread_at_once = 2048;

}  // namespace

std::uint64_t shelf_of(log_time due) {
  return std::chrono::floor<std::chrono::seconds>(due).time_since_epoch().count();
}

log_time start_of(std::uint64_t shelf) {
  return log_time{std::chrono::seconds{std::min(shelf, shelf_of(log_time::max()))}};
}

void survey::begin(survey_needs wanted) {
  needs = wanted;
  inbox = unsorted = on_shelf = {};
  shelf.reset();
  io_.set_level(latest{});
  catch_up();
}

bool survey::has_found_records() const {
  return !inbox.records.empty() || !unsorted.records.empty() ||
         std::ranges::any_of(lanes, [](const lane_view& each) { return !each.heads.empty(); });
}

// The page that ends the replay is empty, and so says how far the engine has come.
void survey::catch_up() {
  const auto from = state_.last() == no_seqnum ? std::nullopt : std::optional{after(state_.last())};
  io_.read({.tag = steps_tag, .from = from, .limit = limits::page_records}, [this](page& found) {
    io_.set_level(found.ticket);
    for (const record& each : found.records) {
      state_.replay(each);
    }
    if (!found.records.empty()) {
      catch_up();
      return;
    }
    horizon = before(found.next.value());
    look_around();
  });
}

// A purge leaves no record to replay.
void survey::check_last_step() {
  io_.read({.tag = steps_tag, .reverse = true, .limit = 1, .heads_only = true}, [this](page& tail) {
    if (tail.records.empty() && state_.last() != no_seqnum) {
      io_.give_up({error_code::trimmed, "the queue has been purged"});
    } else if (!tail.records.empty() && tail.records.front().seq != state_.last()) {
      io_.give_up({error_code::condition_failed, "another steward has written a step"});
    }
  });
}

void survey::look_around() {
  if (std::exchange(lanes_since_, state_.first()) != state_.first() ||
      state_.first() == no_seqnum) {
    lanes = {};
  }
  check_last_step();
  const progress& at = state_.progress();
  read_whole(inbox_tag, at.inbox, inbox);
  if (state_.resting() < most_resting) {
    read_whole(stream{.number = delayed_lane}.tag(), at.lanes[delayed_lane].next, unsorted);
    if (at.shelved != 0 && needs.looks_at_messages()) {
      find_shelf();
    }
  }
  read_lane(0, horizon);
  count_lane(delayed_lane, horizon);
  io_.read({.tag = keyed_tag, .reverse = true, .limit = 1, .heads_only = true}, [this](page& tail) {
    last_keyed = tail.records.empty() ? no_seqnum : tail.records.front().seq;
    for (std::size_t lane = 1; lane < ready_lanes; ++lane) {
      read_lane(lane, std::min(last_keyed, horizon));
    }
  });
}

void survey::read_whole(std::string tag, seqnum from, unread_records& into) {
  if (from > horizon) {
    return;
  }
  io_.read({.tag = std::move(tag), .from = from, .to = horizon, .limit = unread_at_once},
           [this, &into](page& found) {
             into.more = !found.records.empty() && found.next <= horizon;
             into.records = std::move(found.records);
           });
}

void survey::read_lane(std::size_t lane, seqnum last) {
  lane_view& view = lanes.at(lane);
  const seqnum cursor = state_.progress().lanes.at(lane).next;
  view.heads.erase(view.heads.begin(),
                   std::ranges::lower_bound(view.heads, cursor, {}, &lane_head::seq));
  view.next = std::max(view.next, cursor);
  if (!needs.looks_at_messages() || last == no_seqnum) {
    return;
  }
  count_lane(lane, last);
  const std::size_t lacking = needs.demand + 1 - std::min(view.heads.size(), needs.demand + 1);
  io_.read_pages(
      {.tag = stream{.number = lane}.tag(), .from = view.next, .to = last, .heads_only = true},
      lacking, [&view](const page& found) {
        for (const record& each : found.records) {
          view.heads.push_back({each.seq, each.time, each.size});
        }
        view.next = found.next.value();
      });
}

void survey::count_lane(std::size_t lane, seqnum last) {
  lane_cursor& tally = lanes.at(lane).tally;
  if (const lane_cursor& cursor = state_.progress().lanes.at(lane); tally.next < cursor.next) {
    tally = cursor;
  }
  io_.read_pages(
      {.tag = stream{.number = lane}.tag(), .from = tally.next, .to = last, .heads_only = true},
      needs.depth ? raw(max_seqnum) : 0, [&tally](const page& found) {
        tally.taken += found.records.size();
        tally.next = found.next.value();
      });
}

void survey::find_shelf() {
  const progress& at = state_.progress();
  const std::string passed = at.shelf == 0 ? "" : stream{stream::kind::shelf, at.shelf - 1}.tag();
  io_.tags({.prefix = shelf_prefix, .after = passed, .limit = 2}, [this, &at](tag_list& found) {
    for (const tag_info& each : found.tags) {
      const auto number = parse_seqnum(each.name.substr(std::string_view{shelf_prefix}.size()));
      if (!number || (raw(*number) == at.shelf && each.last < at.shelf_next)) {
        continue;
      }
      shelf = raw(*number);
      if (start_of(*shelf) <= state_.time()) {
        read_whole(each.name, *shelf == at.shelf ? at.shelf_next : each.first, on_shelf);
      }
      return;
    }
  });
}

}  // namespace quipu::queues
