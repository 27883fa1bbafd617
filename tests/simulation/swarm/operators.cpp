#include "tests/simulation/swarm/operators.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace quipu::simulation {

namespace json = boost::json;

void operators::swap() {
  const auto nodes = run_.around.installed();
  json::object argument{{"color", chance_.pick(plan_.shapes.front().colors)}};
  if (chance_.one_in(2)) {
    argument["to"] = chance_.pick(nodes)->name;
  }
  if (chance_.one_in(3)) {
    argument["tree_node"] = chance_.any_of({"odd", "even", "leaf-n1", "leaf-n2"});
  }
  send("swap", argument);
}

void operators::apply() {
  const shape& wanted = chance_.pick(plan_.shapes);
  run_.around.trace("cluster.toml now has {}", wanted.summary());
  run_.install(wanted);
  send("apply", {{"toml", wanted.toml()}});
}

void operators::drain(node& drained, std::function<void()> stop) {
  drained_.insert(drained.name);
  poll_drain(drained, stop, 4);
}

void operators::poll_drain(node& drained, const std::function<void()>& stop, unsigned polls_left) {
  if (finishing_ || polls_left == 0) {
    return;
  }
  send("drain", {{"node", drained.name}}, [=, this, &drained](const result<json::value>& answer) {
    if (answer && answer->at("safe_to_stop") == true) {
      stop();
    } else {
      run_.around.events.in(100ms,
                            [=, this, &drained] { poll_drain(drained, stop, polls_left - 1); });
    }
  });
}

void operators::declare_lost(node& gone) {
  send("lose_disk", {{"node", gone.name}});
}

void operators::ask_if_whole(node& asked, std::function<void()> confirmed) {
  const auto on_status = [&asked, confirmed](const result<json::value>& status) {
    const auto is_it = [&](const json::value& each) {
      return each.at("name").as_string() == asked.name;
    };
    if (status && is_whole(*status) && std::ranges::any_of(status->at("nodes").as_array(), is_it)) {
      confirmed();
    }
  };
  send("status", {}, on_status, &asked);
}

void operators::send(const std::string& name, const json::object& argument, listener done,
                     node* through) {
  const auto nodes = run_.around.installed();
  client& asker = run_.new_client(through != nullptr ? *through : *chance_.pick(nodes),
                                  {.timeout = 1s, .patience = 400ms, .roams = through == nullptr});
  const std::string text = json::serialize(argument);
  run_.around.trace("{} commands {} {}", asker.name, name, text.substr(0, 40));
  ++open_;
  asker.ask().command(
      name, text, run_.around.events.now(), [=, this, &asker](const result<std::string>& answer) {
        run_.around.trace("{} is told: {}", asker.name,
                          answer ? answer->substr(0, 200) : answer.error().message);
        --open_;
        if (done) {
          done(answer.map([](const std::string& given) { return json::parse(given); }));
        }
      });
}

void operators::finish() {
  finishing_ = true;
  run_.wait_until([&] { return open_ == 0; }, "the operators' commands");
  for (const std::string& name : drained_) {
    // A command that its sender has given up on may still be carried out, but a restart ends a
    // drain.
    node& drained = *run_.around.find(id_of_node(name));
    drained.terminate();
    drained.start();
  }
}

}  // namespace quipu::simulation
