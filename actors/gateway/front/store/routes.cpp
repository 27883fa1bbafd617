#include "actors/gateway/front/http_route.hpp"

namespace quipu {

std::span<const http_route> store_routes() {
  return {};
}

}  // namespace quipu
