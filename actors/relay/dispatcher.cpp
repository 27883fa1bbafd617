#include "actors/relay/dispatcher.hpp"

#include <absl/strings/numbers.h>
#include <boost/range/adaptor/reversed.hpp>

#include "actors/relay/brokers.hpp"
#include "messages/relay/books.hpp"

namespace quipu::relay {
namespace {

constexpr std::size_t trims_at_once = 256;

std::optional<color_id> target_of(const std::string& tag) {
  std::uint32_t id = 0;
  const bool is_lane = absl::SimpleAtoi(tag, &id) && lane_tag(color_id{id}) == tag;
  return is_lane ? std::optional{color_id{id}} : std::nullopt;
}

}  // namespace

dispatcher::dispatcher(service_context& context, color_id broker, prometheus::Counter& parts_copied)
    : context_{context}, broker_{broker}, parts_copied_{parts_copied}, chores_{context, [this] {
                                                                                 trim_behind();
                                                                                 wind_up();
                                                                                 proceed();
                                                                               }} {}

void dispatcher::proceed() {
  if (!std::exchange(watching_, true)) {
    survey({}, latest{}, no_seqnum);
  }
  for (auto& [target, each] : copiers_) {
    each.proceed();
  }
  std::erase_if(copiers_, [&](const auto& each) {
    return each.second.is_idle() && is_gone(context_.routes(), each.first);
  });
  if (is_closing()) {
    chores_.start();
  }
}

// The tags say who has parts, from the index alone. `level` covers `newest`.
void dispatcher::survey(const std::string& after_tag, const consistency& level, seqnum newest) {
  const auto on_list = [this, level, newest](const result<tag_list>& lanes) {
    if (!lanes) {
      stop_watching();
      return;
    }
    take_in(*lanes);
    if (lanes->more) {
      survey(lanes->tags.back().name, level, newest);
    } else if (newest == no_seqnum) {
      await_first_record();
    } else {
      spend({}, before(newest));
      follow(newest);
    }
  };
  context_.log().tags({.book = parts_book(broker_), .after = after_tag, .consistency = level},
                      context_.now(), on_list);
}

// A steward trims the book's own stream as far as it has seen, but keeps one record, so that the
// next has a place to follow from.
void dispatcher::await_first_record() {
  const auto on_page = [this](const result<page>& found) {
    if (!found) {
      stop_watching();
    } else if (found->records.empty()) {
      await_first_record();
    } else {
      survey({}, found->ticket, found->records.back().seq);
    }
  };
  context_.log().read({.book = parts_book(broker_),
                       .limit = limits::page_records,
                       .wait = limits::read_wait,
                       .consistency = stale{},
                       .heads_only = true},
                      context_.now(), on_page);
}

// A survey counts every waiting part, so one for each append would let a stuck target slow the
// others. If another steward trims past `seen`, the read fails, and that brings a survey.
void dispatcher::follow(seqnum seen) {
  const auto on_page = [this, seen](const result<page>& found) {
    if (!found) {
      stop_watching();
    } else if (found->records.empty()) {
      follow(seen);
    } else {
      take_in(*found);
      spend({}, before(found->records.back().seq));
      follow(found->records.back().seq);
    }
  };
  context_.log().read({.book = parts_book(broker_),
                       .from = after(seen),
                       .limit = limits::page_records,
                       .wait = limits::read_wait,
                       .consistency = stale{}},
                      context_.now(), on_page);
}

void dispatcher::stop_watching() {
  watching_ = false;
  chores_.start();
}

void dispatcher::take_in(const tag_list& lanes) {
  for (const tag_info& lane : lanes.tags) {
    extend(lane.name, lane.last, lanes.ticket);
  }
}

// A page may end inside a part, and a copier must be given only whole ones.
void dispatcher::take_in(const page& parts) {
  std::map<std::string, seqnum> ends;
  for (const record& each : boost::adaptors::reverse(parts.records)) {
    if (!each.tags.empty() && !ends.contains(each.tags.front())) {
      if (const auto piece = carried_in(each.data); !piece || piece->following == 0) {
        ends.emplace(each.tags.front(), each.seq);
      }
    }
  }
  for (const auto& [lane, last] : ends) {
    extend(lane, last, parts.ticket);
  }
}

void dispatcher::extend(const std::string& lane, seqnum last, const ticket& seen) {
  const auto target = target_of(lane);
  if (!target) {
    spend(lane, last);
    return;
  }
  const auto on_change = [this, id = *target] { spend(lane_tag(id), copiers_.at(id).through()); };
  copiers_.try_emplace(*target, context_, broker_, *target, parts_copied_, on_change)
      .first->second.extend(last, seen);
}

void dispatcher::spend(const std::string& tag, seqnum through) {
  if (through != no_seqnum) {
    seqnum& spent = spent_[tag];
    spent = std::max(spent, through);
  }
  chores_.start();
}

void dispatcher::trim_behind() {
  if (spent_.empty() || std::exchange(trimming_, true)) {
    return;
  }
  std::vector<trim> trims;
  while (!spent_.empty() && trims.size() < trims_at_once) {
    const auto next = spent_.extract(spent_.begin());
    trims.push_back({parts_book(broker_), next.key(), after(next.mapped())});
  }
  context_.log().append({trims}, context_.now(), [this, trims](const result<receipt>& trimmed) {
    trimming_ = false;
    if (!trimmed) {
      std::ranges::for_each(trims, [&](const trim& each) { spend(each.tag, before(each.before)); });
    } else if (!spent_.empty()) {
      chores_.start();
    }
  });
}

// Once the fence is in the log no part is accepted, and a tag is trimmed only when it is relayed.
void dispatcher::wind_up() {
  if (!is_closing() || winding_up_) {
    return;
  }
  if (phase_ == phase::open) {
    raise_fence();
  } else if (phase_ == phase::fenced) {
    winding_up_ = true;
    context_.log().tags({.book = parts_book(broker_), .limit = 1}, context_.now(),
                        [this](const result<tag_list>& left) {
                          winding_up_ = false;
                          if (left) {
                            phase_ = left->tags.empty() ? phase::closed : phase_;
                            take_in(*left);
                          }
                        });
  } else {
    draft<wire::Closed> closed;
    closed->setColor(raw(broker_));
    context_.out().send(context_.out().local(role_kind::supervisor), closed.done());
  }
}

void dispatcher::raise_fence() {
  winding_up_ = true;
  const std::string fence = fence_book(broker_);
  context_.log().append(
      {.action = std::vector<new_record>{{fence}}, .guards = {{fence}}, .frees_space = true},
      context_.now(), [this](const result<receipt>& raised) {
        winding_up_ = false;
        if (raised || raised.error().code == error_code::condition_failed) {
          phase_ = phase::fenced;
        }
      });
}

bool dispatcher::is_closing() const {
  return context_.routes().colors.at(context_.color()).closing;
}

boost::json::object dispatcher::inspect() const {
  static constexpr std::array phases{"open", "fenced", "closed"};
  boost::json::object targets;
  for (const auto& [target, each] : copiers_) {
    const auto* known = find_color(context_.routes(), target);
    targets[known != nullptr ? known->first : "#" + lane_tag(target)] = each.inspect();
  }
  return {{"phase", phases.at(raw(phase_))}, {"targets", std::move(targets)}};
}

}  // namespace quipu::relay
