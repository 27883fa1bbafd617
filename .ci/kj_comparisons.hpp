#pragma once

#include <kj/string.h>

// For clang-tidy alone. Cap'n Proto 0.9 counts on C++20 to reverse these comparisons, which Clang
// 16 no longer does for a class that declares its own `!=`.
namespace kj {

bool operator==(const char* left, const StringPtr& right);
bool operator!=(const char* left, const StringPtr& right);

}  // namespace kj
