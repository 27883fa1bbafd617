#pragma once

#include "messages/flow/protocol.hpp"

// The step protocol in JSON.

namespace quipu::flow {

inline constexpr std::size_t exchange_body_bytes = 6_MiB;

result<exchange> parse_exchange(std::string_view body);
/// What an endpoint answers: a report that does not name its attempt.
result<report> parse_answer(std::string_view body);

std::string reply_json(const exchange_reply& reply);
/// What an endpoint is sent.
std::string invocation_json(const delivery& task, std::string_view color, const ticket& position);

}  // namespace quipu::flow
