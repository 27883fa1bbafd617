#include "tests/simulation/story.hpp"

#include "tests/simulation/checks/operation_text.hpp"
#include "tests/simulation/checks/recovery.hpp"

namespace quipu::simulation {
namespace {

verbosity wanted_verbosity() {
  const char* level = std::getenv("QUIPU_TRACE");
  return level == nullptr
             ? verbosity::silent
             : (level == std::string_view{"2"} ? verbosity::messages : verbosity::events);
}

template <class Reply>
const Reply& success_of(const operation& done) {
  demand_of(done, std::holds_alternative<Reply>(done.reply), promise::progress,
            "it did not succeed");
  return std::get<Reply>(done.reply);
}

}  // namespace

tuning brisk_tuning() {
  return {.segment_bytes = 64_KiB,
          .reserve_bytes = 256_KiB,
          .checkpoint_age = 100ms,
          .absence_grace = 200ms};
}

story::story(const shape& cluster, const tuning& tuned) : trial{1, tuned, {}, wanted_verbosity()} {
  install(cluster);
  demand_whole(*this);
}

entry story::record(const std::string& book, std::size_t bytes) {
  return {std::vector{new_record{book, {}, payload(new_record_id(), bytes)}}};
}

const operation& story::begin(node& through, operation::any_request request, duration timeout) {
  return submit(new_client(through, {.timeout = timeout, .patience = patience}),
                std::move(request));
}

const operation& story::ask(node& through, operation::any_request request, duration timeout) {
  return await(begin(through, std::move(request), timeout));
}

seqnum story::write(node& through, entry request) {
  return success_of<receipt>(ask(through, std::move(request))).seq;
}

story::seqnums story::read(node& through, const std::string& book) {
  return seqnums_in(ask(through, query{.book = book, .limit = limits::page_records}));
}

void story::wait_for_term_without(const node& gone) {
  wait_until([&] { return placed().find(gone.id) == nullptr; }, "a term without the node");
}

std::string story::waiting_for(node& asked) {
  const auto obstacle = command(asked, "status").value().at("colors").at(0).at("waiting_for");
  return obstacle.is_null() ? "" : std::string{obstacle.as_string()};
}

std::size_t story::damage(node& holder, std::string_view text) {
  std::size_t flips = 0;
  for (const std::string& path : holder.storage.files.paths()) {
    const std::string bytes =
        path.starts_with("journal") ? holder.storage.files.contents(path) : "";
    for (auto at = bytes.find(text); at != bytes.npos; at = bytes.find(text, at + 1), ++flips) {
      holder.storage.files.flip_bit(path, at * 8);
    }
  }
  return flips;
}

bool story::holds(const node& holder, std::string_view text) {
  return std::ranges::any_of(holder.storage.files.paths(), [&](const std::string& path) {
    return holder.storage.files.contents(path).find(text) != std::string::npos;
  });
}

void story::finish() {
  around.intercept = nullptr;
  std::ranges::for_each(around.nodes, &node::start);
  demand_recovery(*this, {"a"});
}

error_code code_of(const operation& done) {
  return done.failure() != nullptr ? done.failure()->code : error_code{};
}

story::seqnums seqnums_in(const operation& read) {
  story::seqnums found;
  for (const quipu::record& each : success_of<page>(read).records) {
    found.push_back(each.seq);
  }
  return found;
}

const std::string& data_of(const entry& append) {
  return std::get<std::vector<new_record>>(append.action).front().data;
}

}  // namespace quipu::simulation
