#include "actors/gateway/front/http_route.hpp"

namespace quipu {

std::span<const http_route> flow_routes() {
  return {};
}

}  // namespace quipu
