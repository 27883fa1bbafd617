#pragma once

#include "messages/flow/allow_list.hpp"
#include "messages/message.hpp"

namespace quipu::flow {

/// Refuses what a client on the framed protocol may not send: records and calls that only a node
/// makes, and an endpoint whose URL is not allowed. Past the front, it looks like the front itself.
result<> screen(const message& request, const allow_list& allowed);

}  // namespace quipu::flow
