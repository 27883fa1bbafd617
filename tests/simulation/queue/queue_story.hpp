#pragma once

#include <map>

#include "tests/simulation/queue/asking.hpp"
#include "tests/simulation/story.hpp"

namespace quipu::queues {

using namespace std::chrono_literals;

/// Its segments hold the largest steps.
tuning roomy_tuning();

/// A cluster, and a client of its queue `jobs`. Every request must succeed.
class queue_story : public simulation::story {
public:
  using messages = std::vector<queued_message>;
  using words = std::vector<std::string>;

  explicit queue_story(const simulation::shape& cluster = {}, const tuning& tuned = roomy_tuning());

  template <class T, class Start>
  T must(Start start) {
    return success_of<T>(*this, user, start);
  }

  seqnum push_all(std::vector<new_message> pushed);
  /// The data of message i is `first` + i, in decimal.
  void push_numbers(std::size_t first, std::size_t count, duration delay = {});
  messages take(const claim_request& request = {}, const std::string& from = "jobs");
  std::vector<bool> settle_all(settlement request, const messages& held);
  std::vector<bool> ack(const messages& held) { return settle_all({}, held); }
  status look(const std::string& at = "jobs");
  void set(const settings& chosen);
  void purge_all();
  words listed();
  result<receipt> commit(commit_parts parts);

  /// How many live records each tag of a book has, by the log: no client may read a library's.
  std::map<std::string, std::uint64_t> tags_of(const std::string& book = "queue:jobs");
  simulation::node& steward() { return *around.find(placed().engines.front()); }
  /// What the steward says of the color's queues.
  boost::json::object account();
  /// Cuts the steward's power, and starts it again once another has taken over.
  void change_steward();
  void restart_everything();

  simulation::client& user;
};

queue_story::words data_in(const queue_story::messages& found);

}  // namespace quipu::queues
