#pragma once

#include "clients/cli/requests.hpp"

namespace quipu {

struct read_options {
  query range;
  std::uint64_t limit = no_limit;
};

struct tail_options {
  std::string book;
  std::string tag;
  std::uint64_t lines = 10;
  /// Replaces `lines`.
  std::optional<seqnum> from;
  bool no_follow = false;
};

struct retention_options {
  std::string book;
  /// A limit that is not given stays as it is.
  std::optional<duration> max_age;
  std::optional<std::uint64_t> max_bytes;
};

result<> read_records(const invocation& run, read_options options);
result<> tail_records(const invocation& run, const tail_options& options);
result<> trim_book(const invocation& run, const trim& request);
result<> list_books(const invocation& run, const std::string& color);
result<> delete_book(const invocation& run, const std::string& book);
result<> change_retention(const invocation& run, const retention_options& options);

}  // namespace quipu
