#pragma once

#include "actors/gateway/front/call.hpp"

// The routes that append an entry.

namespace quipu {

class json_fields;

/// The bytes in an object's "data" or "data_base64".
std::string data_from(const json_fields& fields);

void append_record(call& asked);
void trim_book(call& asked);
void delete_book(call& asked);
void set_retention(call& asked);
void clear_retention(call& asked);

}  // namespace quipu
