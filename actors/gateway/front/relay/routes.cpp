#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/writes.hpp"

namespace quipu {

std::span<const http_route> relay_routes() {
  static constexpr std::array routes{
      http_route{"POST", "/v1/append", append_entry, "", limits::message_bytes}};
  return routes;
}

}  // namespace quipu
