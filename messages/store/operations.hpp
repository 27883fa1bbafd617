#pragma once

#include "messages/session.hpp"
#include "messages/store/requests.hpp"

// The store's client half. Each function checks its request, and the session is of its color.

namespace quipu::stores {

void get(session& log, const get_request& request, callback<object_page> done);
void list(session& log, const list_request& request, callback<object_page> done);
void versions(session& log, const versions_request& request, callback<version_page> done);
/// Without a condition it is one append, in order with the session's others, and never retries.
/// Deleting or patching an absent object fails with `absent`.
void write(session& log, write_request request, callback<written> done);

/// The color's stores. Names, here and in `after`, are the stores' own and not their books'.
void list_names(session& log, book_query request, callback<book_list> done);
void describe(session& log, const std::string& store, consistency level, callback<store_info> done);
void configure(session& log, settings_change request, callback<store_info> done);

}  // namespace quipu::stores
