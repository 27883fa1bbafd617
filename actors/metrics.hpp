#pragma once

#include <memory>
#include <string>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

namespace prometheus {
class Registry;
}

namespace quipu {

/// Every series that a node exports. Roles write to them and never read them back.
/// No label holds a name that users choose, because series never expire.
class metrics {
  std::shared_ptr<prometheus::Registry> registry_;

public:
  metrics();

  /// In Prometheus's text format.
  std::string text() const;

  /// For a library's own series. Asking again for a name gives the same one.
  prometheus::Counter& counter(const std::string& name, const char* help);
  prometheus::Gauge& gauge(const std::string& name, const char* help);

  prometheus::Counter& records_applied;
  prometheus::Counter& entries_void;
  prometheus::Counter& batch_bytes;
  prometheus::Histogram& append_seconds;
  prometheus::Counter& reads;
  prometheus::Counter& record_cache_misses;
  prometheus::Counter& index_loads;
  prometheus::Counter& checkpoints;

  prometheus::Counter& journal_syncs;
  prometheus::Counter& journal_written_bytes;
  prometheus::Gauge& journal_bytes;
  prometheus::Gauge& disk_free_bytes;
  prometheus::Counter& frames_damaged;
  prometheus::Counter& frames_repaired;

  prometheus::Counter& terms_ended;
  prometheus::Counter& actor_restarts;
  prometheus::Gauge& peers_up;
  prometheus::Gauge& connections;
  prometheus::Counter& http_requests;
  prometheus::Counter& http_errors;
};

}  // namespace quipu
