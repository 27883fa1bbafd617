#pragma once

#include "actors/gateway/front/call.hpp"

namespace quipu::stores::http {

void get_object(call& asked);
void put_object(call& asked);
void patch_object(call& asked);
void delete_object(call& asked);

void list_stores(call& asked);
void list_objects(call& asked);
void get_versions(call& asked);
void get_settings(call& asked);
void change_settings(call& asked);
void run_transaction(call& asked);

std::uint32_t page_limit(call& asked);

inline std::string store_of(call& asked) {
  return asked.book(asked.path(0), "store");
}

/// The session to ask, told the time, or null if the call has been answered.
inline session* session_for(call& asked) {
  session* log = asked.begin();
  if (log != nullptr) {
    log->advance(steady_now());
  }
  return log;
}

}  // namespace quipu::stores::http
