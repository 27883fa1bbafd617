#include "tests/simulation/world/world.hpp"

#include <xxhash.h>

#include "tests/simulation/world/message_text.hpp"

namespace quipu::simulation {

world::world(std::uint64_t seed, const simulation::pace& usual, verbosity level,
             std::size_t machines)
    : chance{seed}, pace{usual}, links{*this, machines}, level_{level} {
  for (std::size_t index = 0; index < machines; ++index) {
    nodes.emplace_back(*this, index);
  }
}

node* world::find(node_id id) {
  const auto found = std::ranges::find(nodes, id, &node::id);
  return found == nodes.end() ? nullptr : &*found;
}

std::vector<node*> world::installed() {
  std::vector<node*> all;
  for (node& each : nodes) {
    if (each.file) {
      all.push_back(&each);
    }
  }
  return all;
}

std::string world::path_of(const address& actor) {
  const node* host = find(actor.node);
  std::string path = fmt::format("{}/{}", host != nullptr ? host->name : "?", name_of(actor.kind));
  for (const std::uint32_t part : {raw(actor.color), raw(actor.term), actor.index}) {
    path += part == 0 ? "" : fmt::format(".{}", part);
  }
  return path;
}

void world::note_delivery(const envelope& mail) {
  const std::uint64_t circumstances = events.now().time_since_epoch().count() + raw(mail.to.node);
  digest_ =
      XXH3_64bits_withSeed(mail.body.bytes().data(), mail.body.size(), digest_ + circumstances);
  if (level_ == verbosity::messages) {
    trace("  {} <- {} {}", path_of(mail.to), path_of(mail.from), text_of(mail.body));
  }
}

void world::print(const std::string& line) const {
  fmt::print("{:10.6f} {}\n",
             std::chrono::duration<double>{events.now().time_since_epoch()}.count(), line);
}

}  // namespace quipu::simulation
