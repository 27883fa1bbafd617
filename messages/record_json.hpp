#pragma once

#include <string>

#include "messages/logbook.hpp"

namespace quipu {

/// A record as HTTP and the command line show it.
std::string record_json(const record& shown);

}  // namespace quipu
