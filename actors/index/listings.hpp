#pragma once

#include "actors/index/index_work.hpp"

// Pages of books and of tags, from an index's table.

namespace quipu {

message answer(index_work& work, wire::ListBooks::Reader request, const mark& saved);
message answer(index_work& work, wire::ListTags::Reader request, const mark& saved);

}  // namespace quipu
