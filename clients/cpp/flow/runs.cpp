#include "clients/cpp/flow/runs.hpp"

#include "messages/spelling.hpp"

namespace quipu::flow {

template <class Reply, class Request>
void runs::submit(Request request, std::size_t bytes, callback<Reply> done) const {
  auto name = parse_book(flow_, "flow");
  if (!name) {
    return access_.thread().post([done = std::move(done), why = name.error()] { done(fail(why)); });
  }
  request.flow = std::move(name->book);
  access_.run<Reply>(
      std::move(name->color), bytes,
      [access = access_, request = std::move(request)](session& log, callback<Reply> then) mutable {
        if constexpr (requires { request.position; }) {
          std::ignore = request.position.join(access.position());
        }
        flow::ask(log, request, std::move(then));
      },
      std::move(done));
}

void runs::ask(run_request request, callback<run_view> done) const {
  request.token = random_token();
  const std::size_t bytes = request.value.size();
  submit(std::move(request), bytes, std::move(done));
}

void runs::list(run_query request, callback<run_list> done) const {
  submit(std::move(request), 0, std::move(done));
}

void runs::configure(settings_request request, callback<flow_settings> done) const {
  submit(std::move(request), 0, std::move(done));
}

result<run_view> runs::ask(run_request request) const {
  return access_.wait<run_view>([&](auto done) { ask(std::move(request), std::move(done)); });
}

result<run_list> runs::list(run_query request) const {
  return access_.wait<run_list>([&](auto done) { list(std::move(request), std::move(done)); });
}

result<flow_settings> runs::configure(settings_request request) const {
  return access_.wait<flow_settings>(
      [&](auto done) { configure(std::move(request), std::move(done)); });
}

result<run_view> runs::start(std::string id, std::string input, duration wait) const {
  return ask(
      {.action = run_action::start, .id = std::move(id), .value = std::move(input), .wait = wait});
}

result<run_view> runs::describe(std::string id, duration wait) const {
  return ask({.id = std::move(id), .wait = wait});
}

result<run_view> runs::signal(std::string id, std::string name, std::string value) const {
  return ask({.action = run_action::signal,
              .id = std::move(id),
              .name = std::move(name),
              .value = std::move(value)});
}

result<run_view> runs::cancel(std::string id) const {
  return ask({.action = run_action::cancel, .id = std::move(id)});
}

result<run_view> runs::resume(std::string id, std::string version) const {
  return ask({.action = run_action::resume, .id = std::move(id), .version = std::move(version)});
}

}  // namespace quipu::flow
