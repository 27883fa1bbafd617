#include "tests/simulation/swarm/faults.hpp"

#include <cstdlib>

#include <doctest/doctest.h>

#include "messages/store/chaining.hpp"
#include "tests/simulation/store/store_story.hpp"

namespace quipu::simulation {
namespace {

using stores::object_page;
using stores::or_fail;

enum class flaw : std::uint8_t { none, no_guards, snapshot_isolation };

std::int64_t number_in(const stores::object& found) {
  return found.exists() ? std::stoll(found.value.substr(found.value.find_first_of("-0123456789")))
                        : 0;
}

/// A bank whose balances sum to 0, with empty accounts deleted; two doctors, of whom at most one
/// may be away; and a counter. History is short, so compaction runs among them.
class store_load {
public:
  store_load(trial& run, const plan& planned, flaw planted)
      : run_{run}, chance_{run.around.chance}, flaw_{planted} {
    const auto nodes = run.around.installed();
    while (clients_.size() < 4) {
      clients_.push_back(
          &run.new_client(*chance_.pick(nodes), {"main", planned.client_timeout, 1s, true}));
    }
  }

  void go_on() {
    if (!stopped) {
      for (std::uint64_t count = chance_.between(1, 4); count > 0; --count) {
        (this->*chance_.any_of({&store_load::transfer, &store_load::transfer,
                                &store_load::change_shift, &store_load::increment,
                                &store_load::audit}))(any_session());
      }
      if (!configured_) {
        const stores::settings_change brief{"s", 1s, stores::view_policy(chance_.below(3)),
                                            chance_.below(3)};
        stores::configure(any_session(), brief,
                          [this](const auto& done) { configured_ |= done.has_value(); });
      }
      run_.around.events.in(chance_.spread(1ms, 400ms), [this] { go_on(); });
    }
  }

  /// One snapshot of everything, in a transaction that only reads.
  void audit(session& log) {
    const auto work = std::make_shared<stores::transaction>();
    const std::size_t counted = counts_.size();
    work->list(
        log, {"s", "bank/"}, [this, work, &log, counted](const result<object_page>& accounts) {
          if (!accounts) {
            return;
          }
          std::int64_t total = 0;
          for (const stores::object& each : accounts->objects) {
            total += number_in(each);
          }
          expect(total == 0, "the bank's total has changed");
          work->get(log, {"s", {"away/0", "away/1", "counter"}}, [this, counted](const auto& rest) {
            if (rest) {
              judge(rest->objects, counted);
            }
          });
        });
  }

  session& any_session() {
    session& log = chance_.pick(clients_)->ask();
    log.advance(run_.around.events.now());
    return log;
  }

  bool stopped = false;
  std::size_t commits = 0;
  std::size_t audits = 0;
  std::string complaint;

private:
  using shared_work = std::shared_ptr<stores::transaction>;

  void judge(const std::vector<stores::object>& found, std::size_t counted) {
    expect(!found[0].exists() || !found[1].exists(), "both doctors are away");
    const auto count = static_cast<std::size_t>(number_in(found[2]));
    expect(count >= counted, "an acknowledged increment is missing");
    expect(count <= increments_, "an increment has counted twice");
    ++audits;
  }

  void transfer(session& log) {
    const auto work = std::make_shared<stores::transaction>();
    const std::uint64_t from = chance_.below(5);
    const std::vector keys{fmt::format("bank/{}", from),
                           fmt::format("bank/{}", (from + chance_.between(1, 4)) % 5)};
    work->get(log, {"s", keys}, [this, work, &log](const result<object_page>& found) {
      if (found) {
        set(log, work, found->objects[0].key, number_in(found->objects[0]) - 1);
        set(log, work, found->objects[1].key, number_in(found->objects[1]) + 1);
        commit(log, work);
      }
    });
  }

  // It finds the other doctor by a listing, so what it depends on may be a key that is absent.
  void change_shift(session& log) {
    using enum stores::isolation;
    const auto work = std::make_shared<stores::transaction>(
        stores::transaction_options{flaw_ == flaw::snapshot_isolation ? snapshot : serializable});
    const std::string own = fmt::format("away/{}", chance_.below(2));
    work->list(log, {"s", "away/"}, [this, work, &log, own](const result<object_page>& away) {
      if (away) {
        set(log, work, own, away->objects.empty() ? 1 : 0);
        commit(log, work);
      }
    });
  }

  void increment(session& log) {
    ++increments_;
    stores::write(log, {"s", "counter", one_more}, [this](const result<stores::written>& done) {
      if (done) {
        expect(counts_.insert(done->value).second, "two increments gave one result");
      }
    });
  }

  static void set(session& log, const shared_work& work, const std::string& key,
                  std::int64_t number) {
    using enum stores::change_kind;
    work->write(log, {"s", key, {number == 0 ? remove : put, std::to_string(number)}},
                [](const auto&) {});
  }

  void commit(session& log, const shared_work& work) {
    const callback<receipt> count = [this](const result<receipt>& done) {
      commits += done ? 1 : 0;
    };
    work->prepare(log, or_fail<commit_parts>(count, [this, &log](commit_parts parts, auto done) {
                    parts.guards.resize(flaw_ == flaw::no_guards ? 0 : parts.guards.size());
                    stores::commit(log, std::move(parts), {}, std::move(done));
                  }));
  }

  void expect(bool holds, const char* otherwise) {
    complaint = holds || !complaint.empty() ? complaint : otherwise;
  }

  trial& run_;
  dice& chance_;
  flaw flaw_;
  std::vector<client*> clients_;
  bool configured_ = false;
  std::size_t increments_ = 0;
  std::set<std::string> counts_;
};

/// What went wrong, if anything. The log's own workload runs too, and its faults.
std::string run_store_seed(std::uint64_t seed, flaw planted, std::size_t& commits) {
  plan planned = plan::of(seed);
  planned.fault_gap *= 7s / planned.length / 2 + 1;
  planned.request_gap = 1s;
  planned.tuned.view_cache_bytes = seed % 2 == 0 ? 1 : 1_MiB;
  trial run{seed, planned.tuned, planned.pace,
            std::getenv("QUIPU_TRACE") != nullptr ? verbosity::events : verbosity::silent};
  run.install(planned.shapes.front());
  std::deque<workload> logs;
  logs.emplace_back(run, planned, "main").start();
  store_load load{run, planned, planted};
  faults trouble{run, planned, logs};
  load.go_on();
  trouble.start();
  run.around.events.run_for(7s);
  load.stopped = true;
  logs.front().stop();
  trouble.heal();
  run.wait_until([&] { return !run.clients_busy(); }, "the clients to finish");
  const boost::json::value status = demand_whole(run);
  // The load's own clients may have less patience than a slow world needs.
  for (const auto& member : status.at("nodes").as_array()) {
    const std::size_t earlier = load.audits;
    session& log =
        run.new_client(*run.around.find(id_of_node(member.at("name").as_string()))).ask();
    log.advance(run.around.events.now());
    load.audit(log);
    run.wait_until([&] { return load.audits > earlier || !load.complaint.empty(); }, "an audit");
  }
  commits += load.commits;
  return load.complaint;
}

std::string first_complaint(flaw planted, std::uint64_t seeds) {
  std::size_t commits = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    try {
      if (const std::string complaint = run_store_seed(seed, planted, commits);
          !complaint.empty()) {
        return planted == flaw::none ? fmt::format("seed {}: {}", seed, complaint) : complaint;
      }
    } catch (const violation& found) {
      return fmt::format("seed {}: {}", seed, found.what());
    }
  }
  return commits > 10 * seeds ? "" : "few transactions committed";
}

}  // namespace

TEST_SUITE_BEGIN("any order");

TEST_CASE(
    "under faults a bank's total never changes, write skew is refused, and increments count once") {
  const char* seeds = std::getenv("QUIPU_SEEDS");
  CHECK(first_complaint(flaw::none, seeds != nullptr ? std::stoull(seeds) : 40) == "");
}

TEST_CASE("the same checks fail without guards, and find write skew under snapshot isolation") {
  CHECK(first_complaint(flaw::no_guards, 20) == "the bank's total has changed");
  CHECK(first_complaint(flaw::snapshot_isolation, 20) == "both doctors are away");
}

TEST_SUITE_END();

}  // namespace quipu::simulation
