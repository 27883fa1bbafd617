#pragma once

#include "actors/gateway/front/call.hpp"

// The routes that append an entry.

namespace quipu {

void append_record(call& asked);
void append_entry(call& asked);
void trim_book(call& asked);
void delete_book(call& asked);
void set_retention(call& asked);
void clear_retention(call& asked);

}  // namespace quipu
