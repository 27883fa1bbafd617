#pragma once

#include "messages/flow/requests.hpp"

// Replies as JSON, the same over HTTP and on the command line.

namespace quipu::flow {

std::string run_json(std::string_view flow, std::string_view id, const run_view& shown);
std::string listed_json(const listed_run& shown);
std::string list_json(const run_list& shown);
std::string settings_json(const flow_settings& shown);

}  // namespace quipu::flow
