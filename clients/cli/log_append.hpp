#pragma once

#include "clients/cli/requests.hpp"

namespace quipu {

struct append_options {
  std::string book;
  /// With none, the records come from standard input.
  std::vector<std::string> records;
  std::vector<std::string> tags;
  bool raw = false;
  /// With a guard or a key, all the records form one entry.
  std::optional<seqnum> if_last;
  std::optional<std::string> if_tag;
  std::optional<std::string> key;
};

result<> append_records(const invocation& run, const append_options& options);

}  // namespace quipu
