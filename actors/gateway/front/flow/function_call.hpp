#pragma once

#include <memory>

#include "messages/flow/allow_list.hpp"
#include "messages/flow/protocol.hpp"
#include "messages/logbook.hpp"

namespace boost::asio {
class any_io_executor;
}

namespace quipu::flow {

/// Sends one signed POST, and gives the body of a 200 answer. Anything else, a redirect included,
/// is an error whose message holds nothing of the answer's body. `done` runs later, on the
/// executor, unless the result has been dropped, which ends the call.
std::shared_ptr<void> call_function(const boost::asio::any_io_executor& executor,
                                    const function_address& address, const endpoint& callee,
                                    std::string_view body, callback<std::string> done);

}  // namespace quipu::flow
