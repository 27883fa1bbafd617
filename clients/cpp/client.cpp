#include "clients/cpp/client.hpp"

#include "clients/cpp/blocking.hpp"
#include "messages/spelling.hpp"

namespace quipu {

result<client> client::connect(std::string_view urls, const client_options& options) {
  auto nodes = parse_endpoints(urls);
  if (!nodes) {
    return fail(std::move(nodes.error()));
  }
  client opened{std::make_shared<io_thread>(std::move(*nodes), options.timeout)};
  if (options.connect_timeout > duration::zero()) {
    if (auto found = opened.find_node(options.connect_timeout); !found) {
      return fail(std::move(found.error()));
    }
  }
  return opened;
}

client::~client() {
  if (thread()) {
    thread()->stop();
  }
}

// A node that is slow or has no quorum is still a node: requests wait for it in the usual way.
result<> client::find_node(duration patience) {
  auto answered = std::make_shared<std::promise<void>>();
  command("ready", "{}", [answered](const result<std::string>&) { answered->set_value(); });
  answered->get_future().wait_for(patience);
  return await<void>(*thread(), [&](const callback<void>& done) {
    post([this, done] {
      const auto why = thread()->unreachable();
      done(why ? fail(error_code::unavailable, *why) : result<>{});
    });
  });
}

result<std::string> client::command(std::string name, std::string argument) {
  return await<std::string>(*thread(), [&](auto done) { command(name, argument, done); });
}

void client::command(std::string name, std::string argument, callback<std::string> done) {
  thread()->submit(
      {std::string{main_color}, call_of<operator_command, std::string>{
                                    {std::move(name), std::move(argument)}, std::move(done)}});
}

void client::post(std::function<void()> task) {
  thread()->post(std::move(task));
}

}  // namespace quipu
