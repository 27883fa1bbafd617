#pragma once

#include "actors/gateway/front/call.hpp"

// The routes that ask an engine one question.

namespace quipu {

void get_record(call& asked);
void get_tail(call& asked);
void get_aux(call& asked);
void set_aux(call& asked);
void list_books(call& asked);
void get_retention(call& asked);

result<std::uint32_t> parse_limit(std::string_view text);

}  // namespace quipu
