#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace quipu::hosting {

std::string describe(const std::exception_ptr& thrown);

/// Exits with status 1. For failures that no supervisor can mend, after which a process that went
/// on would only look healthy.
[[noreturn]] void give_up(std::string_view why);

}  // namespace quipu::hosting
