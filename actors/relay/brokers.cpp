#include "actors/relay/brokers.hpp"

#include <algorithm>

#include "messages/spelling.hpp"

namespace quipu::relay {
namespace {

using tree_path = std::span<const std::string>;

tree_path shared_start(tree_path one, tree_path other) {
  return {one.begin(), std::ranges::mismatch(one, other).in1};
}

result<const color_route*> open_target(const cluster_routes& routes, const std::string& color) {
  const auto found = routes.colors.find(color);
  if (found == routes.colors.end()) {
    return fail(error_code::absent,
                "there is no color " + in_quotes(color) + ": add it with `quipu color add`");
  }
  const color_route& way = found->second;
  if (way.closing) {
    return fail(error_code::absent, "the color " + in_quotes(color) + " is being removed");
  }
  if (way.obstacle && way.obstacle->code == error_code::no_space) {
    return fail(*way.obstacle);
  }
  return &way;
}

}  // namespace

result<itinerary> choose_way(const cluster_routes& routes, std::span<const std::string> colors) {
  itinerary way{routes.cluster};
  tree_path above;
  for (const std::string& color : colors) {
    const auto target = open_target(routes, color);
    if (!target) {
      return fail(target.error());
    }
    const tree_path own = (*target)->lineage;
    above = way.targets.empty() ? own : shared_start(above, own);
    way.targets.push_back((*target)->color);
  }
  std::size_t depth = 0;
  for (const auto& [name, each] : routes.colors) {
    const std::size_t own_depth = each.lineage.size();
    const bool is_better = way.broker == color_id{} || own_depth > depth ||
                           (own_depth == depth && each.color < way.broker);
    if (!each.closing && shared_start(above, each.lineage).size() == own_depth && is_better) {
      way.broker_name = name;
      way.broker = each.color;
      depth = own_depth;
    }
  }
  return way;
}

const std::pair<const std::string, color_route>* find_color(const cluster_routes& routes,
                                                            color_id color) {
  const auto found =
      std::ranges::find(routes.colors, color, [](const auto& each) { return each.second.color; });
  return found == routes.colors.end() ? nullptr : &*found;
}

bool is_gone(const cluster_routes& routes, color_id color) {
  return color <= routes.highest_color && find_color(routes, color) == nullptr;
}

}  // namespace quipu::relay
