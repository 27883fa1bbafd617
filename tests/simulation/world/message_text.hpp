#pragma once

#include <string>

#include "messages/message.hpp"

namespace quipu::simulation {

/// The message's type and fields on one line, cut short if there are many.
std::string text_of(const message& body);

}  // namespace quipu::simulation
