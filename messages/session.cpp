#include "messages/session.hpp"

#include "messages/failure.hpp"
#include "messages/limits.hpp"
#include "messages/open_calls.hpp"
#include "messages/open_queries.hpp"
#include "messages/spelling.hpp"
#include "messages/validation.hpp"
#include "messages/writer.hpp"

namespace quipu {

using namespace std::chrono_literals;

struct session::state {
  enum class phase : std::uint8_t { disconnected, connected, greeting, welcomed };

  struct open_command {
    std::string name;
    std::string argument;
    instant deadline;
    callback<std::string> done;
    bool sent = false;
    bool ever_sent = false;

    bool changes_anything() const {
      return name != "status" && name != "ready" && name != "actors";
    }
    bool is_repeatable() const { return name != "swap" && name != "crash"; }
    void give_up(const error& why) const {
      done(fail(ever_sent && changes_anything() ? unknown_after(why) : why));
    }
  };

  void ask(result<> checked, open_queries::request asked, instant asked_at) {
    if (!checked) {
      asked.refuse(checked.error());
      return;
    }
    now = asked_at;
    asked.wait_until = now + asked.range.wait;
    asked.deadline = asked.wait_until + timeout;
    queries.add(std::move(asked));
  }

  void on(wire::Welcome::Reader welcome) {
    at = phase::welcomed;
    cluster = cluster_id{welcome.getCluster()};
    color = color_id{welcome.getColor()};
    obstacle =
        welcome.hasObstacle() ? std::optional{error_from(welcome.getObstacle())} : std::nullopt;
    // A lack of space is told to appends at once, and is never why a request runs out of time.
    trouble = obstacle && obstacle->code == error_code::no_space ? std::nullopt : obstacle;
    if (color != color_id{}) {
      if (const color_id earlier = std::exchange(known_color, color);
          earlier != color_id{} && earlier != color) {
        on_color_replaced();
      }
    }
  }

  // A writer's id, a position and where a read starts are seqnums, which mean nothing in a new
  // color. A request that was never sent may have been made long after the change.
  void on_color_replaced() {
    const error why{error_code::absent, "its color was removed, and another has taken its name"};
    furthest = no_seqnum;
    entries.forget_writer(why);
    queries.give_up_sent(why);
    for (open_calls& each : calls) {
      each.give_up_sent(why);
    }
  }

  void on(wire::Reset::Reader reset) {
    const error why = error_from(reset.getWhy());
    at = phase::disconnected;
    was_reset = true;
    trouble = why;
    if (why.code == error_code::overloaded) {
      entries.slow_down();
    } else if (why.code != error_code::unavailable) {
      fail_all(why);
    }
  }

  void on(wire::Outcomes::Reader outcomes) {
    if (!entries.receive(outcomes, reach(outcomes.getPosition()))) {
      at = phase::disconnected;
    }
  }

  void on(wire::Pages::Reader pages) { queries.receive(pages, reach(pages.getPosition())); }

  void on_replies(const message& reply) {
    const auto replies = reply.as<wire::Replies>();
    calls.at(replies.getLibrary()).receive(reply, reach(replies.getPosition()));
  }

  void take_requests(std::vector<message>& output) {
    take_credit(output);
    take_entries(output);
    queries.take_output(cluster, color, now, output);
    for (const library each : libraries) {
      calls.at(raw(each)).take_output(each, cluster, color, now, output);
    }
  }

  void on(wire::Answer::Reader answer) {
    if (const auto asked = commands.extract(answer.getId())) {
      asked.mapped().done(answer.isJson() ? result<std::string>{view_of(answer.getJson())}
                                          : fail(error_from(answer.getFailure())));
    }
  }

  ticket reach(std::uint64_t position) {
    failures = 0;
    furthest = std::max(furthest, seqnum{position});
    return {cluster, color, seqnum{position}};
  }

  void take_commands(std::vector<message>& output) {
    for (auto& [id, asked] : commands) {
      if (!std::exchange(asked.sent, true)) {
        asked.ever_sent = true;
        draft<wire::Command> command{asked.argument.size()};
        command->setId(id);
        command->setName(as_text(asked.name));
        command->setArgument(as_text(asked.argument));
        output.push_back(command.done());
      }
    }
  }

  void take_credit(std::vector<message>& output) {
    if (owed_bytes >= limits::page_credit_bytes / 4) {
      draft<wire::Credit> credit;
      credit->setBytes(std::exchange(owed_bytes, 0));
      output.push_back(credit.done());
    }
  }

  void take_entries(std::vector<message>& output) {
    if (!obstacle || obstacle->code == error_code::no_space) {
      entries.take_output(obstacle, output);
    }
  }

  void expire_reads(instant through, const error& why) {
    queries.expire(through, why);
    for (open_calls& each : calls) {
      each.expire(through, why);
    }
    while (!commands.empty() && commands.begin()->second.deadline <= through) {
      commands.extract(commands.begin()).mapped().give_up(why);
    }
  }

  void drop_unrepeatable_commands() {
    const auto is_lost = [](const auto& each) {
      return each.second.sent && !each.second.is_repeatable();
    };
    for (auto lost = std::ranges::find_if(commands, is_lost); lost != commands.end();
         lost = std::ranges::find_if(commands, is_lost)) {
      commands.extract(lost).mapped().give_up({error_code::unavailable, "the connection ended"});
    }
  }

  void fail_all(const error& why) {
    entries.abandon(why);
    expire_reads(now + limits::read_wait + timeout, why);
  }

  std::string color_name;
  duration timeout;
  instant now;

  phase at = phase::disconnected;
  unsigned greeting_ticks = 0;
  cluster_id cluster{};
  color_id color{};
  /// The last that was not 0. A removed color's name may be given to a new one.
  color_id known_color{};
  std::optional<error> obstacle;
  std::size_t owed_bytes = 0;
  /// What requests are told when they run out of time.
  std::optional<error> trouble;
  bool was_reset = false;
  /// Connections that have ended since one last brought an answer.
  unsigned failures = 0;
  seqnum furthest{};

  writer entries;
  open_queries queries;
  std::array<open_calls, libraries.size()> calls;
  std::map<std::uint64_t, open_command> commands;
  std::uint64_t next_command = 1;
};

session::session(std::string color, duration timeout)
    : state_{std::make_unique<state>(std::move(color), timeout)} {}

session::~session() = default;

void session::append(entry request, instant now, callback<receipt> done) {
  state_->now = now;
  state_->entries.add(std::move(request), now + state_->timeout, std::move(done));
}

void session::read(query request, instant now, callback<page> done) {
  auto checked = check(request);
  state_->ask(std::move(checked), {.range = std::move(request), .done = std::move(done)}, now);
}

void session::aux(aux_request request, instant now, callback<aux_value> done) {
  auto checked = check(request);
  state_->ask(std::move(checked),
              {.range = {.book = std::move(request.book),
                         .from = request.seq,
                         .to = request.seq,
                         .limit = 1,
                         .consistency = std::move(request.consistency)},
               .aux_to_set = std::move(request.value),
               .cache_only = !request.back_up,
               .done = std::move(done)},
              now);
}

void session::list(book_query request, instant now, callback<book_list> done) {
  auto checked = check(request);
  state_->ask(std::move(checked),
              {.range = {.book = std::move(request.after),
                         .limit = request.limit,
                         .consistency = std::move(request.consistency)},
               .prefix = std::move(request.prefix),
               .done = std::move(done)},
              now);
}

void session::tags(tag_query request, instant now, callback<tag_list> done) {
  auto checked = check(request);
  state_->ask(std::move(checked),
              {.range = {.book = std::move(request.book),
                         .tag = std::move(request.after),
                         .limit = request.limit,
                         .consistency = std::move(request.consistency)},
               .prefix = std::move(request.prefix),
               .done = std::move(done)},
              now);
}

void session::recall(std::string key, std::uint64_t fingerprint, instant now,
                     callback<std::optional<receipt>> done) {
  auto checked = check_label("idempotency key", key);
  state_->ask(
      std::move(checked),
      {.range = {.tag = std::move(key)}, .fingerprint = fingerprint, .done = std::move(done)}, now);
}

void session::call(library_call request, instant now, callback<library_reply> done) {
  state_->now = now;
  open_calls& calls = state_->calls.at(raw(request.to));
  calls.add(std::move(request), now, state_->timeout, std::move(done));
}

void session::command(std::string name, std::string argument, instant now,
                      callback<std::string> done) {
  if (argument.size() > limits::record_bytes) {
    done(fail(error_code::too_large, "a command's argument is over the limit of 1 MiB"));
    return;
  }
  state_->now = now;
  state_->commands.try_emplace(state_->next_command++, std::move(name), std::move(argument),
                               now + state_->timeout, std::move(done));
}

void session::connected() {
  state_->at = state::phase::connected;
  state_->was_reset = false;
  state_->owed_bytes = 0;
  state_->entries.start_over();
  state_->queries.start_over();
  std::ranges::for_each(state_->calls, &open_calls::start_over);
  for (auto& [id, asked] : state_->commands) {
    asked.sent = false;
  }
}

bool session::receive(const message& reply) {
  if (state_->at == state::phase::disconnected) {
    return false;
  }
  state_->owed_bytes += reply.is<wire::Pages>() ? reply.size() : 0;
  if (reply.is<wire::Replies>()) {
    state_->on_replies(reply);
  }
  reply.visit<wire::Outcomes, wire::Pages, wire::Answer, wire::Welcome, wire::Reset>(
      [&](auto each) { state_->on(each); });
  return state_->at != state::phase::disconnected;
}

void session::disconnected(std::string why) {
  state_->at = state::phase::disconnected;
  ++state_->failures;
  if (!std::exchange(state_->was_reset, false)) {
    state_->trouble = error{error_code::unavailable, std::move(why)};
  }
  state_->drop_unrepeatable_commands();
}

duration session::retry_delay() const {
  constexpr unsigned immediate = 2;
  const unsigned waits = std::clamp(state_->failures, immediate, immediate + 10) - immediate;
  return waits * waits * 1ms;
}

std::vector<message> session::take_output() {
  std::vector<message> output;
  if (state_->at == state::phase::connected) {
    state_->at = state::phase::greeting;
    draft<wire::Hello> hello{state_->color_name.size()};
    hello->setColor(as_text(state_->color_name));
    output.push_back(hello.done());
  } else if (state_->at == state::phase::welcomed) {
    if (state_->color != color_id{}) {
      state_->take_requests(output);
    }
    state_->take_commands(output);
  }
  return output;
}

void session::expire(instant now) {
  state_->now = now;
  // A Hello is lost if the gateway crashes before reading it.
  if (state_->at == state::phase::greeting && ++state_->greeting_ticks % 10 == 0) {
    state_->at = state::phase::connected;
  }
  const error why = state_->trouble.value_or(
      error{error_code::unavailable, "no answer came within " + format_duration(state_->timeout)});
  state_->entries.expire(now, why);
  state_->expire_reads(now, why);
}

void session::advance(instant now) {
  state_->now = now;
}

void session::abandon(const std::string& why) {
  state_->fail_all({error_code::unavailable, why});
}

bool session::busy() const {
  return state_->entries.busy() || state_->queries.busy() || !state_->commands.empty() ||
         std::ranges::any_of(state_->calls, &open_calls::busy);
}

instant session::now() const {
  return state_->now;
}

std::size_t session::pending_bytes() const {
  return state_->entries.pending_bytes();
}

ticket session::position() const {
  return {state_->cluster, state_->color, state_->furthest};
}

}  // namespace quipu
