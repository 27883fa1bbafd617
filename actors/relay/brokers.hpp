#pragma once

#include <span>

#include "actors/routes.hpp"
#include "messages/relay/parts.hpp"

namespace quipu::relay {

/// The way for a new append to these colors. Its broker is owned by the deepest tree node that is
/// at or above all their owners and has a color that is not closing; of those, it is the oldest.
result<itinerary> choose_way(const cluster_routes& routes, std::span<const std::string> colors);

/// A color's name and route, or null.
const std::pair<const std::string, color_route>* find_color(const cluster_routes& routes,
                                                            color_id color);
/// Not so for a color that was added in a layout which this node has yet to learn.
bool is_gone(const cluster_routes& routes, color_id color);

}  // namespace quipu::relay
