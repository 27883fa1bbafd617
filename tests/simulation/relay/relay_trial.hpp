#pragma once

#include <map>

#include "messages/relay/sender.hpp"
#include "tests/simulation/checks/trial.hpp"
#include "tests/simulation/relay/relay_check.hpp"

namespace quipu::simulation {

/// Three nodes, and writers of multi-color appends. Red, pink and rose are at one leaf, so red is
/// their broker; blue is at another, and main brokers for the rest.
class relay_trial : public trial {
public:
  static constexpr std::size_t writers = 3;
  using color_list = std::vector<std::string>;

  explicit relay_trial(std::uint64_t seed);

  /// Sends a record to each color in the list, and returns the append's index.
  std::size_t send(std::size_t writer, color_list colors, bool keyed = false);
  /// A keyed one, once more.
  void repeat(std::size_t append, std::size_t writer);
  /// These let time pass.
  const result<receipt>& outcome_of(std::size_t append);
  void add_color(const std::string& name, const std::string& owner);
  void remove_color(const std::string& name);
  std::vector<held_record> read(const std::string& color);
  /// Starts what is down, repeats each keyed append, waits for the relays to rest, and checks all.
  void finish();

  /// As if the node's relay had a bug.
  static void crash_relay(node& host);

  std::vector<spanning_append> appends;

private:
  struct writer {
    std::map<std::string, client*> connections;
    std::optional<relay::sender> sender;
  };

  session& session_of(std::size_t index, const std::string& color);
  void note_brokers(const envelope& mail);
  void insist(const std::string& name, const boost::json::object& argument);
  void await_relays();

  std::array<writer, writers> writers_;
  std::set<std::size_t> keyed_;
  std::set<std::string> colors_{"main"};
  std::size_t open_ = 0;
};

}  // namespace quipu::simulation
