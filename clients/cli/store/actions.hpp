#pragma once

#include "clients/cli/requests.hpp"
#include "clients/cpp/store/store.hpp"

namespace quipu::stores::cli {

/// What the options of all `quipu store` commands are read into.
struct options {
  std::string store;
  std::string key;
  /// Without it, standard input.
  std::optional<std::string> json;
  std::optional<std::string> file;
  moment at;
  consistency level;
  std::optional<seqnum> if_version;
  bool merge = false;
  bool create = false;
  std::string idempotency_key;
  std::string prefix;
  std::string after_key;
  std::optional<seqnum> after;
  std::uint64_t limit = no_limit;
  settings_change settings;
};

result<> get_object(const invocation& run, const options& given);
result<> write_object(const invocation& run, const options& given, change_kind kind);
result<> list_objects(const invocation& run, const options& given);
result<> show_versions(const invocation& run, const options& given, bool follow);
result<> run_transaction(const invocation& run, const options& given);
result<> change_settings(const invocation& run, const options& given);

result<> import_objects(const invocation& run, const options& given);
result<> export_objects(const invocation& run, const options& given);

/// Reads page after page of one snapshot.
result<> for_each_object(const invocation& run, const options& given, bool values,
                         const std::function<result<>(const object&)>& take);

}  // namespace quipu::stores::cli
