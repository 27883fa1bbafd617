#pragma once

#include "actors/library/service.hpp"

namespace quipu {

/// Both arguments outlive the factory and its services.
service_factory flow_services(const tuning& tuned, metrics& meters);

}  // namespace quipu
