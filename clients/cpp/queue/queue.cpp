#include "clients/cpp/queue/queue.hpp"

#include "messages/queue/operations.hpp"

namespace quipu {
namespace {

template <class Request>
Request with_token(Request request) {
  if (request.identity.token == 0) {
    request.identity.token = queues::random_token();
  }
  return request;
}

}  // namespace

template <class Reply, class Task>
void queue::run(std::size_t bytes, callback<Reply> done, Task task) const {
  if (!name_) {
    done(fail(name_.error()));
    return;
  }
  auto named = [name = name_->book, task = std::move(task)](session& log, auto then) mutable {
    task(log, name, std::move(then));
  };
  access_.run<Reply>(name_->color, bytes, std::move(named), std::move(done));
}

result<receipt> queue::push(queues::new_message pushed) const {
  return access_.wait<receipt>([&](auto done) { push(std::move(pushed), std::move(done)); });
}

void queue::push(queues::new_message pushed, callback<receipt> done) const {
  queues::push_request request;
  request.messages.push_back(std::move(pushed));
  push_all(std::move(request), std::move(done));
}

result<receipt> queue::push_all(queues::push_request request) const {
  return access_.wait<receipt>([&](auto done) { push_all(std::move(request), std::move(done)); });
}

void queue::push_all(queues::push_request request, callback<receipt> done) const {
  std::size_t bytes = 0;
  for (const queues::new_message& each : request.messages) {
    bytes += each.data.size();
  }
  run(bytes, std::move(done),
      [owner = access_, request = std::move(request)](session& log, auto& name, auto then) mutable {
        const auto joined = request.producer.join(owner.position());
        joined ? queues::push(log, name, std::move(request), std::move(then))
               : then(fail(joined.error()));
      });
}

result<queues::message_list> queue::claim(queues::claim_request request) const {
  return access_.wait<queues::message_list>(
      [&](auto done) { claim(std::move(request), std::move(done)); });
}

void queue::claim(queues::claim_request request, callback<queues::message_list> done) const {
  run(0, std::move(done),
      [request = with_token(std::move(request))](session& log, auto& name, auto then) {
        queues::claim(log, name, request, std::move(then));
      });
}

result<queues::settled> queue::settle(queues::settlement request) const {
  return access_.wait<queues::settled>(
      [&](auto done) { settle(std::move(request), std::move(done)); });
}

void queue::settle(queues::settlement request, callback<queues::settled> done) const {
  const std::size_t bytes = request.receipts.size() * sizeof(queues::lease_receipt);
  run(bytes, std::move(done),
      [request = with_token(std::move(request))](session& log, auto& name, auto then) {
        queues::settle(log, name, request, std::move(then));
      });
}

result<queues::settled> queue::ack(receipts held) const {
  return settle({queues::verb::ack, std::move(held)});
}

result<queues::settled> queue::extend(receipts held, duration lease) const {
  return settle({queues::verb::extend, std::move(held), lease});
}

result<queues::settled> queue::reject(receipts held, std::string reason,
                                      std::optional<duration> delay) const {
  return settle({queues::verb::reject, std::move(held), delay, std::move(reason)});
}

result<queues::message_list> queue::peek(std::uint32_t max) const {
  return access_.wait<queues::message_list>([&](auto done) { peek(max, std::move(done)); });
}

void queue::peek(std::uint32_t max, callback<queues::message_list> done) const {
  run(0, std::move(done), [max](session& log, auto& name, auto then) {
    queues::peek(log, name, max, std::move(then));
  });
}

result<queues::status> queue::describe() const {
  return access_.wait<queues::status>([&](auto done) { describe(std::move(done)); });
}

void queue::describe(callback<queues::status> done) const {
  run(0, std::move(done), queues::describe);
}

result<receipt> queue::configure(queues::settings chosen) const {
  return access_.wait<receipt>([&](auto done) { configure(std::move(chosen), std::move(done)); });
}

void queue::configure(queues::settings chosen, callback<receipt> done) const {
  run(0, std::move(done), [chosen = std::move(chosen)](session& log, auto& name, auto then) {
    queues::configure(log, name, chosen, {}, std::move(then));
  });
}

result<queues::redriven> queue::redrive(queues::redrive_request request) const {
  return access_.wait<queues::redriven>(
      [&](auto done) { redrive(std::move(request), std::move(done)); });
}

void queue::redrive(queues::redrive_request request, callback<queues::redriven> done) const {
  run(0, std::move(done), [request = std::move(request)](session& log, auto& name, auto then) {
    queues::redrive(log, name, request, std::move(then));
  });
}

result<receipt> queue::purge() const {
  return access_.wait<receipt>([&](auto done) { purge(std::move(done)); });
}

void queue::purge(callback<receipt> done) const {
  run(0, std::move(done),
      [](session& log, auto& name, auto then) { queues::purge(log, name, {}, std::move(then)); });
}

result<queues::name_list> list_queues(const logbooks& owner, std::string color,
                                      queues::list_request request) {
  return session_access{owner}.wait<queues::name_list>([&](auto done) {
    list_queues(owner, std::move(color), std::move(request), std::move(done));
  });
}

void list_queues(const logbooks& owner, std::string color, queues::list_request request,
                 callback<queues::name_list> done) {
  auto task = [request = std::move(request)](session& log, auto then) {
    queues::list(log, request, std::move(then));
  };
  session_access{owner}.run<queues::name_list>(std::move(color), 0, std::move(task),
                                               std::move(done));
}

}  // namespace quipu
