#include "tests/simulation/checks/trial.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tests/simulation/checks/checker.hpp"

namespace quipu::simulation {

namespace json = boost::json;

trial::trial(std::uint64_t seed, const tuning& tuned, const pace& usual, verbosity level,
             std::size_t machines)
    : around{seed, usual, level, machines}, tuned_{tuned} {
  around.observers.emplace_back([this](const envelope& mail) {
    wire.observe(mail);
    reached.observe(mail);
  });
}

void trial::install(const shape& wanted) {
  const config_file file{wanted.parsed(), tuned_};
  for (const color_config& color : file.cluster.colors) {
    history& told = histories_.try_emplace(color.name, around).first->second;
    told.min_copies = std::min(told.min_copies, color.min_copies);
  }
  for (const node_config& named : file.cluster.nodes) {
    node& each = *around.find(named.id());
    if (!std::exchange(each.file, file)) {
      each.start();
    }
  }
}

client& trial::new_client(node& first, const client::habits& usual) {
  return clients_.emplace_back(around, first, usual, clients_.size() + 1);
}

const operation& trial::submit(client& by, operation::any_request request, history::listener done) {
  return history_of(by.color).submit(by, std::move(request), std::move(done));
}

bool trial::clients_busy() const {
  return std::ranges::any_of(clients_, &client::busy);
}

void trial::wait_until(const std::function<bool()>& done, const char* what) {
  demand(around.events.run_until(done, patience), promise::progress, "waited in vain for {}", what);
}

const operation& trial::await(const operation& asked) {
  wait_until([&] { return asked.answered(); }, "an answer");
  return asked;
}

result<json::value> trial::command(node& through, const std::string& name,
                                   const json::object& argument) {
  std::optional<result<std::string>> answer;
  client& asker = new_client(through);
  asker.ask().command(name, json::serialize(argument), around.events.now(),
                      [&](auto given) { answer = std::move(given); });
  wait_until([&] { return answer.has_value(); }, "the answer to a command");
  asker.drop_connection("it is done");
  return answer->map([](const std::string& text) { return json::parse(text); });
}

void trial::check(const std::string& color, const std::vector<node*>& members, std::size_t copies) {
  const history& told = history_of(color);
  const model log{wire, wire.color_named(color)};
  check_writes(told, log);
  check_reads(told, log);
  check_time(log);
  check_copies(log, members, copies);
  reached.observe(told, log);
  reached.observe(around.meters);
}

bool is_whole(const json::value& status) {
  const auto is_well = [](const json::value& node) {
    return node.at("disk") == "good" && node.at("state") == "member";
  };
  const auto is_full = [](const json::value& color) {
    return color.at("copies").as_int64() >= color.at("wanted_copies").as_int64();
  };
  return status.at("settled") == true &&
         std::ranges::all_of(status.at("nodes").as_array(), is_well) &&
         std::ranges::all_of(status.at("colors").as_array(), is_full);
}

}  // namespace quipu::simulation
