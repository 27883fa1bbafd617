#pragma once

#include "messages/store/script.hpp"

// The JSON that HTTP and the command line share. Each form is on one line.

namespace quipu::stores {

/// Without `with_value`, only the key, version and time.
std::string object_json(const object& shown, bool with_value = true);
std::string written_json(const written& done);
std::string listing_json(const object_page& page, bool with_values);
std::string versions_json(const version_page& page);
std::string info_json(const store_info& info);
std::string outcome_json(const script& asked, const script_outcome& outcome);

struct parsed_script {
  script steps;
  /// Of everything that the steps name.
  std::string color;
};

/// Reads the body of `POST /v1/transactions`.
result<parsed_script> parse_script(std::string_view json);
/// Reads `{"history", "views", "snapshot_every"}`.
result<settings_change> parse_settings(std::string_view json);
/// Reads `{"key", "value"}`, as `object_json` writes it.
result<object> parse_object(std::string_view json);

}  // namespace quipu::stores
