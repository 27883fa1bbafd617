#pragma once

#include "actors/flow/table.hpp"
#include "actors/flow/tenure.hpp"

namespace quipu::flow {

/// Lists unfinished runs by id, and then those that are done, failed and cancelled, each in the
/// order in which they finished.
void list_runs(tenure& term, const table& rows, const run_query& asked, callback<run_list> done);

}  // namespace quipu::flow
