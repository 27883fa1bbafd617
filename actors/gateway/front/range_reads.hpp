#pragma once

#include "actors/gateway/front/call.hpp"

namespace quipu {

/// Answers with one JSON page of a book's records, or with a stream of server-sent events.
void read_records(call& asked);
/// The same for all of a color's books together.
void read_color(call& asked);

}  // namespace quipu
