#pragma once

#include "actors/library/service.hpp"

namespace quipu {

/// Both arguments outlive the factory and its services.
service_factory relay_services(const tuning& tuned, metrics& meters);

}  // namespace quipu
