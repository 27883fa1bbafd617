#include <doctest/doctest.h>

#include "messages/cluster.capnp.h"
#include "messages/order.capnp.h"
#include "tests/simulation/story.hpp"
#include "tests/simulation/swarm/run.hpp"

// The checker can fail. Each bug is planted around the product, by changing its mail or its disks.

namespace quipu::simulation {
namespace {

constexpr std::uint64_t most_seeds = 2000;

using interceptor = std::function<bool(node&, envelope&)>;

struct hunt {
  std::vector<fault> faults;
  shape cluster;

  /// Requires that some seed breaks the promise with the bug, and keeps all promises without it.
  void catches(promise broken, const std::function<void(world&)>& plant) const {
    for (std::uint64_t seed = 1; seed <= most_seeds; ++seed) {
      plan planned = plan::of(seed);
      planned.shapes = {cluster};
      planned.faults = faults;
      if (const auto found = run(planned, verbosity::silent, plant).failure;
          found && found->broken == broken) {
        MESSAGE("seed ", seed, ": ", std::string{found->what()});
        CHECK(!run(planned).failure);
        return;
      }
    }
    FAIL("no seed caught the bug");
  }

  void catches(promise broken, const interceptor& bug) const {
    catches(broken, [&](world& around) { around.intercept = bug; });
  }
};

template <class Type, class Change>
void rewrite(envelope& mail, Change&& change) {
  if (mail.body.is<Type>()) {
    message_builder builder{mail.body.size()};
    builder.setRoot(mail.body.as<Type>());
    change(builder.getRoot<Type>());
    mail.body = message::of<Type>(builder.flatten());
  }
}

/// Answers a frame in the name of the journal that it is for.
void acknowledge(node& sender, const envelope& mail) {
  const frame_key key = key_of(mail.body);
  draft<wire::Synced> early;
  write(early->initLane(), key.lane);
  early->setNumber(key.number);
  sender.post({mail.to, mail.from, early.done()});
}

TEST_CASE("answering before the sync is caught") {
  hunt{}.catches(promise::synced, [](node& sender, envelope& mail) {
    if (mail.to.kind == role_kind::journal &&
        (mail.body.is<wire::Batch>() || mail.body.is<wire::Cut>())) {
      acknowledge(sender, mail);
    }
    return !mail.body.is<wire::Synced>();
  });
}

TEST_CASE("a sync that lies is caught") {
  hunt{{fault::blackout}}.catches(promise::durable, [](world& around) {
    around.events.in(200ms, [&] {
      for (node& each : around.nodes) {
        each.storage.files.lie_about_syncs(true);
      }
    });
  });
}

TEST_CASE("a latest read that does not wait for the tail is caught") {
  hunt{{fault::slow_link}}.catches(promise::linearizable, [](node&, envelope& mail) {
    rewrite<wire::Queries>(mail, [&](auto request) {
      for (auto query : request.getQueries()) {
        query.setLevel(query.getLevel() == wire::Level::LATEST ? wire::Level::STALE
                                                               : query.getLevel());
      }
    });
    return true;
  });
}

/// The first sequencer sleeps through the end of its term, and wakes cut off, with a read waiting.
std::optional<promise> read_through_deposed_sequencer(const interceptor& bug) try {
  story s;
  node& deposed = s.sequencer(0);
  node& successor = s.sequencer(1);
  client& reader = s.new_client(deposed, {.patience = 10s});
  s.await(s.submit(reader, query{"a"}));
  const auto cut_off = [&](bool blocked) {
    for (node* other : s.around.installed()) {
      s.around.links.block(*other, deposed, blocked);
    }
  };
  s.around.intercept = bug;
  deposed.pause(true);
  cut_off(true);
  s.append(successor);
  s.submit(reader, query{"a"});
  deposed.pause(false);
  s.wait(100ms);
  cut_off(false);
  s.finish();
  return std::nullopt;
} catch (const violation& found) {
  return found.broken;
}

TEST_CASE("a latest read that takes the first sequencer's word without a quorum is caught") {
  const auto counts_twice = [](node& sender, envelope& mail) {
    if (mail.body.is<wire::Tail>()) {
      sender.post(mail);
    }
    return true;
  };
  CHECK(read_through_deposed_sequencer(counts_twice) == promise::linearizable);
  CHECK(!read_through_deposed_sequencer(nullptr));
}

TEST_CASE("a restarted node's answer to a seal that is passed off as sure is caught") {
  const hunt wipes{{fault::blackout, fault::wiped_disk},
                   {.nodes = std::vector<node_roles>(5), .copies = 2, .sequencers = 2}};
  wipes.catches(promise::durable, [](node&, envelope& mail) {
    rewrite<wire::Sealed>(mail, [](auto answer) { answer.setSure(true); });
    return true;
  });
}

TEST_CASE("deduplication that is switched off is caught") {
  using writers = std::map<address, std::uint64_t>;
  const hunt retries{{fault::dropped_client, fault::kill}};
  retries.catches(promise::once_in_order,
                  [by_connection = writers{}](node&, envelope& mail) mutable {
                    if (mail.to.kind == role_kind::engine) {
                      rewrite<wire::Submission>(mail, [&](auto submission) {
                        by_connection[mail.from] = submission.getWriter();
                        submission.setWriter(0);
                      });
                    }
                    rewrite<wire::Outcomes>(
                        mail, [&](auto outcomes) { outcomes.setWriter(by_connection[mail.to]); });
                    return true;
                  });
}

TEST_CASE("a vote that is forgotten is caught") {
  hunt{{fault::swap, fault::broken_link, fault::slow_link}}.catches(
      promise::durable, [](node&, envelope& mail) {
        rewrite<wire::Vote>(mail, [](auto vote) { vote.disownValue(); });
        return true;
      });
}

TEST_CASE("a tree's cut that counts as durable on one replica is caught") {
  hunt{{fault::slow_disk}, {.order = color_order::TREE}}.catches(
      promise::synced, [](node& sender, envelope& mail) {
        for (std::size_t index = 0; index < 3 && mail.body.is<wire::Progress>(); ++index) {
          envelope forged = mail;
          forged.from.node = id_of_node(node_name(index));
          sender.post(forged);
        }
        return true;
      });
}

TEST_CASE("a tree's end that is not copied is caught") {
  hunt{{fault::slow_link, fault::kill, fault::broken_link}, {.order = color_order::TREE}}.catches(
      promise::synced, [](node& sender, envelope& mail) {
        if (mail.from.kind != role_kind::supervisor || mail.to.kind != role_kind::journal ||
            !mail.body.is<wire::Batch>()) {
          return true;
        }
        acknowledge(sender, mail);
        return false;
      });
}

}  // namespace
}  // namespace quipu::simulation
