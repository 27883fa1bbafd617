#pragma once

#include "actors/flow/table.hpp"

// What operators set for flows, as rows of the table.

namespace quipu::flow {

duration retention_of(const table& rows, std::string_view flow);
void for_each_flow(const table& rows,
                   const std::function<void(std::string_view, const settings_row&)>& visit);
/// Only `main` has any. No color ever leaves the list.
std::vector<std::string> colors_with_endpoints(const table& rows);

/// Gives the settings as they then are, without secrets.
result<flow_settings> apply_settings(table& rows, const settings_request& request);

}  // namespace quipu::flow
