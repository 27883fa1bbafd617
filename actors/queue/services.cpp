#include "actors/queue/services.hpp"

#include <map>

#include <fmt/format.h>

#include "actors/queue/open_queue.hpp"
#include "actors/queue/replies.hpp"
#include "messages/queue/checks.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace queues {
namespace {

constexpr std::size_t most_open_queues = 4096;
/// Chores alone open no more than this, which leaves room for the queues that are called.
constexpr std::size_t most_open_for_chores = most_open_queues / 2;
constexpr std::size_t most_inspected = 100;
constexpr std::chrono::seconds relisting_pause{1};

/// Keeps in memory the queues that are called, and those that the book of chores names.
class queue_service final : public service {
public:
  queue_service(service_context& world, const tuning& tuned, prometheus::Counter& steps)
      : world_{world},
        grounds_{world, tuned, steps, [this](const std::string& name) { due_.insert(name); }} {}

  void lead() override { relist(); }

  void take(const incoming_call& call) override {
    if (!call.request.is<wire::queue::Call>()) {
      call.answer(fail(error_code::invalid, "a call is of no known kind"));
      return;
    }
    queue_call asked = call_from(call.request.as<wire::queue::Call>());
    if (auto checked = check(asked); !checked) {
      call.answer(fail(std::move(checked.error())));
    } else if (asked.kind == call_kind::purge) {
      purge_queue(call, asked);
    } else if (asked.kind == call_kind::list) {
      list_queues(call, asked);
    } else if (open_queue* queue = open(asked.queue, most_open_queues)) {
      queue->take(call, std::move(asked));
    } else {
      call.answer(fail(error_code::overloaded,
                       fmt::format("{} queues of this color are in use: try again later, or put "
                                   "some in another color",
                                   queues_.size())));
    }
  }

  void idle() override {
    while (!due_.empty()) {
      const auto found = queues_.find(due_.extract(due_.begin()).value());
      if (found != queues_.end() && !found->second->work()) {
        queues_.erase(found);
      }
    }
  }

  boost::json::object inspect() const override {
    boost::json::object shown;
    for (auto each = queues_.begin(); each != queues_.end() && shown.size() < most_inspected;
         ++each) {
      shown[each->first] = each->second->inspect();
    }
    return {{"open_queues", queues_.size()}, {"queues", std::move(shown)}};
  }

private:
  // The key keeps a repeat from deleting what has been pushed since.
  void purge_queue(const incoming_call& call, const queue_call& asked) {
    const std::string book = book_of(asked.queue);
    world_.log().append(
        {.action = book_deletion{book}, .idempotency_key = fmt::format("{}/{}", book, asked.token)},
        world_.now(), [call](const result<receipt>& done) { call.answer(done.map(purged_reply)); });
  }

  void list_queues(const incoming_call& call, const queue_call& asked) {
    book_query books{.after = asked.queue.empty() ? "" : book_of(asked.queue),
                     .limit = asked.max,
                     .prefix = book_of("")};
    world_.log().list(std::move(books), world_.now(), [call](const result<book_list>& found) {
      call.answer(found.map(names_reply));
    });
  }

  open_queue* open(const std::string& name, std::size_t most) {
    auto found = queues_.find(name);
    if (found == queues_.end() && queues_.size() < most) {
      found = queues_.emplace(name, std::make_shared<open_queue>(grounds_, name)).first;
    }
    return found == queues_.end() ? nullptr : found->second.get();
  }

  void note_chore(const std::string& name, bool is_news) {
    if (!check_name("queue", name)) {
      return;
    }
    if (open_queue* queue = open(name, most_open_for_chores)) {
      queue->note_chore(is_news);
    } else {
      left_any_ = true;
    }
  }

  /// Finds the chores that stand, and then follows those that come.
  void relist() {
    left_any_ = false;
    const auto on_tail = [this](const result<page>& tail) {
      if (!tail) {
        relist_later();
        return;
      }
      list_after("", tail->records.empty() ? no_seqnum : tail->records.front().seq);
    };
    world_.log().read({.book = chores_book, .reverse = true, .limit = 1, .heads_only = true},
                      world_.now(), on_tail);
  }

  void relist_later() {
    world_.at(world_.now() + relisting_pause, [this] { relist(); });
  }

  void list_after(std::string name, seqnum tail) {
    world_.log().tags({.book = chores_book, .after = std::move(name)}, world_.now(),
                      [this, tail](const result<tag_list>& found) {
                        if (!found) {
                          relist_later();
                          return;
                        }
                        for (const tag_info& each : found->tags) {
                          note_chore(each.name, true);
                        }
                        found->more
                            ? list_after(found->tags.back().name, tail)
                            : follow(tail == no_seqnum ? std::nullopt : std::optional{after(tail)});
                      });
  }

  // Another steward's trims can hide a chore from this read, so a long silence ends in a listing.
  void follow(std::optional<seqnum> from) {
    if (left_any_) {
      world_.at(world_.now() + 5 * relisting_pause, [this] { relist(); });
      return;
    }
    grounds_.chores_seen = from.value_or(no_seqnum);
    query next{.book = chores_book,
               .from = from,
               .limit = limits::page_records,
               .wait = limits::read_wait,
               .consistency = stale{}};
    world_.log().read(std::move(next), world_.now(), [this](const result<page>& found) {
      if (!found || found->records.empty()) {
        relist_later();
        return;
      }
      for (const record& each : found->records) {
        note_chore(each.tags.empty() ? "" : each.tags.front(), is_from_client(each));
      }
      follow(found->next);
    });
  }

  service_context& world_;
  queue_grounds grounds_;
  std::map<std::string, std::shared_ptr<open_queue>> queues_;
  std::set<std::string> due_;
  /// Some chore found no room for its queue.
  bool left_any_ = false;
};

}  // namespace
}  // namespace queues

service_factory queue_services(const tuning& tuned, metrics& meters) {
  auto& steps = meters.counter("queue_steps_total", "Steps that queues' stewards wrote");
  return [&tuned, &steps](service_context& world) {
    return std::make_unique<queues::queue_service>(world, tuned, steps);
  };
}

}  // namespace quipu
