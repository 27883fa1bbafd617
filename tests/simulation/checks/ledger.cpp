#include "tests/simulation/checks/ledger.hpp"

#include <capnp/any.h>

#include "messages/cluster.capnp.h"
#include "messages/order.capnp.h"

namespace quipu::simulation {
namespace {

void check_same(const frame_key& key, const message& first, const message& again) {
  demand(first.bytes().view() == again.bytes().view(), promise::durable,
         "frame {} of shard {} in term {} has two versions", key.number, raw(key.lane.shard),
         raw(key.lane.term));
}

}  // namespace

void ledger::observe(const envelope& mail) {
  const message& body = mail.body;
  if (body.is<wire::Batch>() || body.is<wire::Cut>()) {
    on_frame(mail);
  } else if (body.is<wire::Committed>()) {
    const auto cut = body.as<wire::Committed>().getCut();
    term_story& story = terms_[color_id{cut.getColor()}][term_id{cut.getTerm()}];
    story.committed = std::max(story.committed, cut.getNumber());
    check_end(story, term_id{cut.getTerm()});
  } else if (body.is<wire::Progress>() && mail.to.kind == role_kind::engine) {
    on_progress(mail.from, body.as<wire::Progress>().getSynced());
  } else if (body.is<wire::View>()) {
    on_view(body.as<wire::View>(), mail.to.color);
  } else if (body.is<wire::Layout>()) {
    on_layout(body);
  } else if (body.is<wire::Routes>()) {
    for (const auto route : body.as<wire::Routes>().getColors()) {
      colors_[route.getName()] = color_id{route.getColor()};
    }
  }
}

void ledger::on_frame(const envelope& mail) {
  const frame_key key = key_of(mail.body);
  if (mail.body.is<wire::Cut>()) {
    on_cut(key, mail.body);
  } else if (mail.body.as<wire::Batch>().getForm() == wire::Batch::Form::WHOLE) {
    check_same(key, batches_.try_emplace(key, mail.body).first->second, mail.body);
    if (const auto cut = cut_of(mail.body.as<wire::Batch>())) {
      on_cut(key_of(*cut), *cut);
    }
  }
}

void ledger::on_cut(const frame_key& key, const message& cut) {
  auto& cuts = terms_[key.lane.color][key.lane.term].cuts;
  const proposed_cut seen{cut, world_.events.now(), world_.true_time()};
  check_same(key, cuts.try_emplace(key.number, seen).first->second.cut, cut);
}

void ledger::on_progress(const address& replica, std::uint32_t synced) {
  term_story& story = terms_[replica.color][replica.term];
  story.synced[{replica.index, replica.node}] = synced;
  const auto is_durable = [&](wire::Cut::Reader cut) {
    return std::ranges::all_of(story.placed.value().shards.at(cut.getShard()).replicas,
                               [&](node_id node) {
                                 return story.synced[{cut.getShard(), node}] >= cut.getBatch();
                               });
  };
  while (story.cuts.contains(story.committed + 1) &&
         is_durable(story.cuts.at(story.committed + 1).cut.as<wire::Cut>())) {
    ++story.committed;
  }
  check_end(story, replica.term);
}

void ledger::on_view(wire::View::Reader view, color_id color) {
  term_id term{view.getTerm() - view.getEnds().size()};
  for (const std::uint32_t end : view.getEnds()) {
    term_story& story = terms_[color][term];
    demand(story.end.value_or(end) == end, promise::durable,
           "term {} ended at both cut {} and cut {}", raw(term), story.end.value_or(0), end);
    story.end = end;
    check_end(story, term);
    term = after(term);
  }
  if (view.hasLive()) {
    const placement placed = placement_from(view.getLive());
    auto& known = terms_[color][placed.term].placed;
    terms_begun_ += known ? 0 : 1;
    demand(!known || (known->members == placed.members && known->sequencers == placed.sequencers &&
                      known->shards == placed.shards),
           promise::durable, "term {} has two placements", raw(placed.term));
    known = placed;
  }
}

void ledger::on_layout(const message& layout) {
  const auto sent = layout.as<wire::Layout>();
  const message& first =
      layouts_.try_emplace({sent.getCluster(), sent.getVersion()}, layout).first->second;
  demand(first.bytes().view() == layout.bytes().view() ||
             capnp::AnyStruct::Reader{first.as<wire::Layout>()} == capnp::AnyStruct::Reader{sent},
         promise::durable, "two layouts were chosen as version {}", sent.getVersion());
}

void ledger::check_end(const term_story& story, term_id term) {
  const std::uint32_t end = story.end.value_or(story.committed);
  demand(story.committed <= end && end <= story.cuts.size(), promise::durable,
         "term {} ended at cut {}, with {} committed and {} proposed", raw(term), end,
         story.committed, story.cuts.size());
}

auto ledger::committed_cuts(color_id color) const -> std::vector<const proposed_cut*> {
  std::vector<const proposed_cut*> cuts;
  for (const auto& [term, story] : terms_.at(color)) {
    for (std::uint32_t number = 1; number <= story.end.value_or(story.committed); ++number) {
      cuts.push_back(&story.cuts.at(number));
    }
  }
  return cuts;
}

const placement& ledger::latest_placement(color_id color) const {
  const auto& terms = terms_.at(color);
  return *std::find_if(terms.rbegin(), terms.rend(), [](const auto& each) {
            return each.second.placed;
          })->second.placed;
}

}  // namespace quipu::simulation
