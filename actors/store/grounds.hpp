#pragma once

#include "actors/library/service.hpp"
#include "actors/store/view_cache.hpp"

namespace quipu::stores {

/// What the parts of one color's store service share.
class grounds {
public:
  grounds(service_context& host, view_cache& cache, metrics& meters);

  /// The furthest that the service has read. It never reads behind that again.
  seqnum position() const { return bound_in(context.log().position()); }
  seqnum bound_in(const ticket& given) const;
  void read(query request, callback<page> done) const;
  /// The head of a stream's last record at or before `through`. It is empty if none is left.
  void last_head(std::string book, std::string tag, seqnum through, callback<record> done) const;
  void append(entry request, callback<void> done) const;

  service_context& context;
  view_cache& views;
  const color_id color;
  prometheus::Counter& replayed_total;
  prometheus::Counter& snapshots_total;
  /// For `inspect`.
  std::uint64_t replayed = 0;
  std::uint64_t snapshots = 0;
};

}  // namespace quipu::stores
