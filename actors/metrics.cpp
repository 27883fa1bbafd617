#include "actors/metrics.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace quipu {
namespace {

using prometheus::Registry;

prometheus::Histogram& latency(Registry& registry, const std::string& name, const char* help) {
  const prometheus::Histogram::BucketBoundaries seconds{0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                                        0.025,   0.1,    0.25,  1,      5};
  auto& family = prometheus::BuildHistogram().Name("quipu_" + name).Help(help).Register(registry);
  return family.Add({}, seconds);
}

}  // namespace

metrics::metrics()
    : registry_{std::make_shared<Registry>()},
      records_applied{counter("records_applied_total", "Records added to an index")},
      entries_void{counter("entries_void_total", "Entries judged void")},
      batch_bytes{counter("batch_bytes_total", "Bytes that engines here submitted")},
      append_seconds{latency(*registry_, "append_seconds", "From sending a batch to applying it")},
      reads{counter("reads_total", "Queries answered")},
      record_cache_misses{counter("record_cache_misses_total", "Batches fetched")},
      index_loads{counter("index_loads_total", "Index lookups that went to disk")},
      checkpoints{counter("checkpoints_total", "Times that an index was saved")},
      journal_syncs{counter("journal_syncs_total", "Groups of frames synced")},
      journal_written_bytes{counter("journal_written_bytes_total", "Bytes of frames")},
      journal_bytes{gauge("journal_bytes", "Size of the journal's segment files")},
      disk_free_bytes{gauge("disk_free_bytes", "Free space in the data folder")},
      frames_damaged{counter("frames_damaged_total", "Frames found damaged")},
      frames_repaired{counter("frames_repaired_total", "Frames copied from peers")},
      terms_ended{counter("terms_ended_total", "Terms that this node saw end")},
      actor_restarts{counter("actor_restarts_total", "Actors that crashed here")},
      peers_up{gauge("peers_up", "Other nodes that this one can reach")},
      connections{gauge("connections", "Open client connections")},
      http_requests{counter("http_requests_total", "HTTP requests answered")},
      http_errors{counter("http_errors_total", "HTTP answers with a 5xx status")} {}

prometheus::Counter& metrics::counter(const std::string& name, const char* help) {
  return prometheus::BuildCounter().Name("quipu_" + name).Help(help).Register(*registry_).Add({});
}

prometheus::Gauge& metrics::gauge(const std::string& name, const char* help) {
  return prometheus::BuildGauge().Name("quipu_" + name).Help(help).Register(*registry_).Add({});
}

std::string metrics::text() const {
  return prometheus::TextSerializer{}.Serialize(registry_->Collect());
}

}  // namespace quipu
