#include "clients/cli/flow/bench.hpp"

#include <random>

#include <fmt/format.h>

#include "clients/cli/closed_loop.hpp"
#include "clients/cli/option_values.hpp"
#include "clients/cli/waiting.hpp"
#include "clients/cpp/flow/runs.hpp"
#include "clients/cpp/flow/worker.hpp"
#include "messages/spelling.hpp"

namespace quipu::flow {
namespace {

constexpr duration sleepers_patience = std::chrono::minutes{10};

struct flow_load {
  std::string flow = "bench";
  std::uint64_t size = 1024;
  std::uint64_t steps = 3;
  std::optional<duration> pause;
  std::optional<std::uint64_t> sleeping;
  load_shape shape{.in_flight = 1024, .length = std::chrono::seconds{4}};
};

std::string random_json_text(std::size_t bytes) {
  std::mt19937_64 random{std::random_device{}()};
  std::string text(std::max<std::size_t>(bytes, 2), '"');
  std::generate(text.begin() + 1, text.end() - 1,
                [&] { return static_cast<char>('a' + random() % 26); });
  return text;
}

workflow workflow_for(const flow_load& load) {
  if (load.sleeping) {
    return [](const run_context& ctx, const std::string& /*input*/) {
      ctx.sleep(std::chrono::days{1});
      return "null";
    };
  }
  return [&load, value = random_json_text(load.size)](const run_context& ctx,
                                                      const std::string& /*input*/) {
    for (std::uint64_t index = 0; index < load.steps; ++index) {
      ctx.step("step", [&](step_info& /*step*/) { return value; });
      if (load.pause) {
        ctx.sleep(*load.pause);
      }
    }
    return "null";
  };
}

result<> await_sleepers(const runs& started) {
  const auto has_none = [&](run_status status) {
    return started.list({.status = status, .limit = 1}).map([](const run_list& found) {
      return found.runs.empty();
    });
  };
  return wait_until("the runs to fall asleep", sleepers_patience, [&] {
    return has_none(run_status::pending).and_then([&](bool none) {
      return none ? has_none(run_status::running) : false;
    });
  });
}

measurement start_runs(client& cluster, const runs& started, const flow_load& load) {
  load_shape shape = load.shape;
  shape.count = load.sleeping ? load.sleeping : shape.count;
  const std::string prefix = random_token();
  std::uint64_t serial = 0;
  return closed_loop::run(cluster, shape, [&](closed_loop& loop, instant began) {
    started.ask({.action = run_action::start,
                 .id = prefix + std::to_string(++serial),
                 .value = "null",
                 .wait = load.sleeping ? duration::zero() : limits::read_wait},
                [&, began](const result<run_view>& seen) {
                  if (seen && (load.sleeping || seen->status == run_status::done)) {
                    loop.succeeded(began, load.sleeping ? 0 : load.steps * load.size);
                  } else {
                    loop.failed(seen ? error{error_code::refused,
                                             fmt::format("a run is {}", name_of(seen->status))}
                                     : seen.error());
                  }
                });
  });
}

result<> measure_flow(const invocation& run, const flow_load& load) {
  return parse_book(load.flow, "flow").and_then([&](const book_name& name) {
    catch_interruptions();
    const std::string flow = name.book + (load.sleeping ? "-sleeping" : "");
    const worker working{run.cluster,
                         {{flow, workflow_for(load)}},
                         {.color = name.color, .concurrency = 4096, .step_threads = 0}};
    const runs started{run.cluster, flow + '@' + name.color};
    const measurement seen = start_runs(run.cluster, started, load);
    return (load.sleeping ? await_sleepers(started) : result<>{}).and_then([&] {
      return quipu::report(run, "runs", seen);
    });
  });
}

}  // namespace

void declare_bench(const command_tree& commands) {
  const auto load = std::make_shared<flow_load>();
  const auto command =
      commands.client_command(commands.bench, "flow", "Workflows, from their start to their result",
                              [load](const invocation& run) { return measure_flow(run, *load); });
  const number_between some{1, no_limit};
  command.text("--flow FLOW", load->flow, "Default: bench");
  command.value("--size BYTES", load->size, parse_record_size,
                "Of a step's result (default: 1024)");
  command.value("--steps N", load->steps, number_between{0, 50'000}, "Of each run (default: 3)");
  command.value("--pause DURATION", load->pause, parse_duration, "Sleep this long after each step");
  command.value("--in-flight N", load->shape.in_flight, number_between{1, 8192}, "Default: 1024");
  const auto seconds =
      command.value("--seconds S", load->shape.length, parse_seconds, "Default: 4");
  const auto count =
      command.value("--count N", load->shape.count, some, "Stop after this many").excludes(seconds);
  command
      .value("--sleeping N", load->sleeping, some,
             "Instead, leave N runs of FLOW-sleeping asleep for a day")
      .excludes(seconds)
      .excludes(count);
}

}  // namespace quipu::flow
