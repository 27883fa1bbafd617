#include "tests/simulation/relay/relay_trial.hpp"

#include "messages/relay/records.hpp"
#include "tests/simulation/checks/recovery.hpp"

namespace quipu::simulation {
namespace {

constexpr duration sender_timeout = 5s;
constexpr const char* relayed_book = "relayed";

held_record held_from(seqnum seq, const std::string& data) {
  return {seq, std::stoul(data), std::stoul(data.substr(data.find('/') + 1))};
}

bool has_backlog(node& host) {
  const boost::json::object state = host.actors().at({host.id, role_kind::relay})->inspect();
  return std::ranges::any_of(state.at("colors").as_object(), [](const auto& color) {
    return std::ranges::any_of(color.value().at("targets").as_object(), [](const auto& target) {
      return target.value().at("copied_through") != target.value().at("due_through");
    });
  });
}

}  // namespace

relay_trial::relay_trial(std::uint64_t seed)
    : trial{seed,
            {.segment_bytes = 64_KiB, .reserve_bytes = 256_KiB, .checkpoint_age = 100ms},
            {},
            std::getenv("QUIPU_TRACE") != nullptr ? verbosity::events : verbosity::silent} {
  install({});
  demand_whole(*this);
  for (const char* color : {"red", "pink", "rose"}) {
    add_color(color, "leaf-n1");
  }
  add_color("blue", "leaf-n2");
  for (std::size_t index = 0; index < writers; ++index) {
    writers_[index].sender.emplace(
        [this, index](const std::string& color, const auto& use) {
          use(&session_of(index, color));
        },
        sender_timeout);
  }
  around.observers.emplace_back([this](const envelope& mail) { note_brokers(mail); });
}

session& relay_trial::session_of(std::size_t index, const std::string& color) {
  client*& connection = writers_[index].connections[color];
  if (connection == nullptr) {
    connection = &new_client(around.nodes[index],
                             {.color = color, .timeout = sender_timeout, .roams = true});
  }
  session& log = connection->ask();
  log.advance(around.events.now());
  return log;
}

void relay_trial::note_brokers(const envelope& mail) {
  mail.body.visit<wire::Submission>([&](auto submission) {
    for (const auto each : submission.getRecords()) {
      if (view_of(each.getBook()).starts_with("relay:parts")) {
        const auto data = view_of(submission.getBodies()).substr(each.getOffset(), each.getSize());
        const held_record sent = held_from({}, relay::carried_in(data).value().record.data);
        appends.at(sent.append).brokers.emplace(view_of(each.getBook()));
      }
    }
  });
}

std::size_t relay_trial::send(std::size_t writer, color_list colors, bool keyed) {
  const std::size_t index = appends.size();
  appends.push_back({writer, std::move(colors)});
  if (keyed) {
    keyed_.insert(index);
  }
  repeat(index, writer);
  return index;
}

void relay_trial::repeat(std::size_t append, std::size_t writer) {
  std::vector<new_record> records;
  for (const std::string& color : appends[append].colors) {
    records.push_back({fmt::format("{}@{}", relayed_book, color),
                       {},
                       fmt::format("{}/{}", append, records.size())});
  }
  ++open_;
  writers_.at(writer).sender->append(
      {.action = std::move(records),
       .idempotency_key = keyed_.contains(append) ? std::to_string(append) : ""},
      [this, append](result<receipt> outcome) {
        --open_;
        around.trace("append {}: {}", append, outcome ? "done" : outcome.error().message);
        appends[append].outcomes.push_back(std::move(outcome));
      });
}

const result<receipt>& relay_trial::outcome_of(std::size_t append) {
  const std::size_t known = appends[append].outcomes.size();
  wait_until([&] { return appends[append].outcomes.size() > known; }, "a multi-color append");
  return appends[append].outcomes.back();
}

void relay_trial::insist(const std::string& name, const boost::json::object& argument) {
  for (int tries = 0;; ++tries) {
    const auto answer = command(around.nodes[tries % writers], name, argument);
    if (answer || (tries > 0 && answer.error().code == error_code::absent)) {
      return;
    }
    demand(tries < 10, promise::progress, "{} fails: {}", name, answer.error().message);
    around.events.run_for(100ms);
  }
}

void relay_trial::add_color(const std::string& name, const std::string& owner) {
  const char* order = around.chance.any_of({"tree", "metalog"});
  insist("add_color", {{"name", name}, {"owner", owner}, {"order", order}});
  colors_.insert(name);
  demand_whole(*this);
}

void relay_trial::remove_color(const std::string& name) {
  insist("remove_color", {{"name", name}});
  colors_.erase(name);
}

std::vector<held_record> relay_trial::read(const std::string& color) {
  std::optional<result<page>> found;
  client& reader = new_client(around.nodes.front(), {.color = color, .roams = true});
  reader.ask().read({.book = relayed_book, .limit = limits::page_records}, around.events.now(),
                    [&](result<page> given) { found = std::move(given); });
  wait_until([&] { return found.has_value(); }, "a read");
  demand(found->has_value(), promise::progress, "{} cannot be read", color);
  std::vector<held_record> held;
  for (const record& each : (*found)->records) {
    held.push_back(held_from(each.seq, each.data));
  }
  return held;
}

void relay_trial::await_relays() {
  wait_until([&] { return open_ == 0 && !clients_busy(); }, "the senders to finish");
  for (int calm = 0, looks = 0; calm < 3; ++looks) {
    demand(looks < 300, promise::progress, "a relay does not finish");
    around.events.run_for(100ms);
    calm = std::ranges::any_of(around.installed(), [](node* each) { return has_backlog(*each); })
               ? 0
               : calm + 1;
  }
}

void relay_trial::finish() {
  around.intercept = nullptr;
  std::ranges::for_each(around.installed(), &node::start);
  demand_whole(*this);
  await_relays();
  for (const std::size_t append : keyed_) {
    repeat(append, append % writers);
  }
  await_relays();
  for (const std::size_t append : keyed_) {
    const auto exists = [&](const std::string& color) { return colors_.contains(color); };
    const result<receipt>& last = appends[append].outcomes.back();
    demand(last || !std::ranges::all_of(appends[append].colors, exists), promise::progress,
           "a repeat of append {} fails: {}", append, last ? "" : last.error().message);
  }
  color_contents held;
  for (const std::string& color : colors_) {
    held[color] = read(color);
  }
  check_relayed(appends, held);
}

void relay_trial::crash_relay(node& host) {
  const address relay{host.id, role_kind::relay};
  if (host.actors().contains(relay)) {
    host.arrive({relay, relay, draft<wire::Crash>{}.done()});
  }
}

}  // namespace quipu::simulation
