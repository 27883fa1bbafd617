#include <array>
#include <span>

#include "actors/gateway/front/http_route.hpp"
#include "actors/gateway/front/store/handlers.hpp"

namespace quipu {

std::span<const http_route> store_routes() {
  using namespace stores::http;
  static constexpr auto routes = std::to_array<http_route>({
      {"GET", "/v1/stores", list_stores, "color after limit consistency"},
      {"GET", "/v1/stores/{store}/objects/{key}", get_object, "at at_time consistency"},
      {"PUT", "/v1/stores/{store}/objects/{key}", put_object},
      {"PATCH", "/v1/stores/{store}/objects/{key}", patch_object, "create"},
      {"DELETE", "/v1/stores/{store}/objects/{key}", delete_object},
      {"GET", "/v1/stores/{store}/objects/{key}/versions", get_versions,
       "after limit wait consistency"},
      {"GET", "/v1/stores/{store}/objects", list_objects,
       "prefix after limit values at at_time consistency"},
      {"GET", "/v1/stores/{store}/settings", get_settings, "consistency"},
      {"PATCH", "/v1/stores/{store}/settings", change_settings},
      {"POST", "/v1/transactions", run_transaction, "consistency", limits::call_bytes},
  });
  return routes;
}

}  // namespace quipu
