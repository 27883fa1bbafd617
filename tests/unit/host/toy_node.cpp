#include "tests/unit/host/toy_node.hpp"

#include <csignal>

#include <boost/asio/signal_set.hpp>
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "actors/host/endpoint.hpp"
#include "actors/host/host.hpp"

namespace quipu::toys {
namespace {

constexpr std::chrono::seconds patience{60};

class scripted final : public role {
public:
  explicit scripted(script steps) : steps_{std::move(steps)} {}

  void start(outbox& out) override { run(steps_.start, out); }
  void receive(const envelope& mail, outbox& out) override { run(steps_.receive, mail, out); }
  void idle(outbox& out) override { run(steps_.idle, out); }
  void wake(outbox& out) override { run(steps_.wake, out); }
  boost::json::object inspect() const override { return {}; }

private:
  static void run(const auto& step, auto&... arguments) {
    if (step) {
      step(arguments...);
    }
  }

  script steps_;
};

void log_notice(const message& news, outbox& out) {
  const auto about_node = [&](std::string_view word) {
    return [&out, word](auto notice) { out.info(fmt::format("{} {}", word, notice.getNode())); };
  };
  news.visit<wire::LinkUp>(about_node("up"));
  news.visit<wire::LinkDown>(about_node("down"));
  news.visit<wire::Heard>(about_node("heard"));
  news.visit<wire::Crashed>([&](auto crash) {
    out.info(fmt::format("crashed {}: {}", name_of(address_from(crash.getActor()).kind),
                         view_of(crash.getWhy())));
  });
}

std::unique_ptr<role> toy_supervisor(const toy_setup& setup) {
  const auto inner = std::make_shared<scripted>(setup.supervisor);
  script steps = setup.supervisor;
  steps.start = [inner, dials = setup.dials](outbox& out) {
    out.info("started");
    out.effects.emplace_back(effect::dial{dials});
    inner->start(out);
  };
  steps.receive = [inner](const envelope& mail, outbox& out) {
    log_notice(mail.body, out);
    inner->receive(mail, out);
  };
  return std::make_unique<scripted>(std::move(steps));
}

void forward_pokes(boost::asio::signal_set& pokes, const std::function<void()>& shut_down) {
  pokes.async_wait([&pokes, shut_down](auto /*failure*/, int /*signal*/) {
    shut_down();
    forward_pokes(pokes, shut_down);
  });
}

[[noreturn]] void be_node(const std::string& address, const toy_setup& setup) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  boost::asio::io_context io{1};
  boost::asio::signal_set pokes{io, SIGUSR1};
  run_host(io, {setup.cluster, fmt::format("n{}", raw(setup.id)), setup.id},
           listen_on(io, address).value(), toy_supervisor(setup), [&](const running_host& host) {
             forward_pokes(pokes, host.shut_down);
             if (setup.front_end) {
               setup.front_end(host.door);
             }
           });
}

std::string filling(std::uint64_t number, std::size_t bytes) {
  std::string text = fmt::format("<{:05}>", number);
  while (text.size() < bytes) {
    text += text;
  }
  text.resize(bytes);
  return text;
}

/// Empty at the end of the stream. Fails the test once the deadline has passed.
std::string read_some(int descriptor, std::chrono::steady_clock::time_point deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  pollfd readable{descriptor, POLLIN, 0};
  REQUIRE((left.count() > 0 && poll(&readable, 1, static_cast<int>(left.count())) == 1));
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(0, read(descriptor, bytes.data(), bytes.size())));
  return bytes;
}

boost::asio::ip::tcp::endpoint loopback(std::uint16_t port) {
  return {boost::asio::ip::address_v4::loopback(), port};
}

}  // namespace

void start_role(const address& where, script steps, outbox& out) {
  out.effects.emplace_back(effect::start{where, std::make_unique<scripted>(std::move(steps))});
}

message note(std::uint64_t number, std::size_t bytes) {
  draft<wire::Inspected> made{bytes};
  made->setId(number);
  made->setState(as_text(filling(number, bytes)));
  return made.done();
}

std::uint64_t number_of(const message& note) {
  const auto read = note.as<wire::Inspected>();
  ensure(view_of(read.getState()) == filling(read.getId(), read.getState().size()),
         "a note arrives intact");
  return read.getId();
}

reserved_port::reserved_port() : socket_{socket(AF_INET, SOCK_STREAM, 0)} {
  // A node can listen beside a socket that is only bound.
  const int reuse = 1;
  setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse));
  auto local = loopback(0);
  socklen_t size = local.size();
  REQUIRE(bind(socket_, local.data(), size) == 0);
  REQUIRE(getsockname(socket_, local.data(), &size) == 0);
  number_ = local.port();
}

reserved_port::~reserved_port() {
  close(socket_);
}

std::string reserved_port::address() const {
  return fmt::format("127.0.0.1:{}", number_);
}

void reserved_port::send_until_cut_off(std::string_view bytes) const {
  const int caller = socket(AF_INET, SOCK_STREAM, 0);
  const auto remote = loopback(number_);
  REQUIRE(connect(caller, remote.data(), remote.size()) == 0);
  send(caller, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!read_some(caller, deadline).empty()) {
  }
  close(caller);
}

toy_node::toy_node(const reserved_port& port, const toy_setup& setup) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  std::fflush(nullptr);
  process_ = fork();
  if (process_ == 0) {
    dup2(ends[1], STDERR_FILENO);
    be_node(port.address(), setup);
  }
  close(ends[1]);
  log_pipe_ = ends[0];
  REQUIRE(process_ > 0);
  await("started");
}

toy_node::~toy_node() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    exit_status();
  }
  close(log_pipe_);
}

void toy_node::await(std::string_view text) {
  INFO("waiting for \"", text, "\" in:\n", log_);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (log_.find(text, awaited_) == std::string::npos) {
    const std::string more = read_some(log_pipe_, deadline);
    REQUIRE_FALSE(more.empty());
    log_ += more;
  }
  awaited_ = log_.find(text, awaited_) + text.size();
}

std::size_t toy_node::count(std::string_view text) const {
  std::size_t found = 0;
  for (auto at = log_.find(text); at < awaited_; at = log_.find(text, at + 1)) {
    ++found;
  }
  return found;
}

void toy_node::poke() const {
  signal(SIGUSR1);
}

void toy_node::signal(int number) const {
  ensure(process_ > 0, "only a live child is signalled");
  kill(process_, number);
  if (number == SIGSTOP) {
    waitpid(process_, nullptr, WUNTRACED);
  }
}

int toy_node::exit_status() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace quipu::toys
