#include "actors/disk/stored_frame.hpp"

#include "messages/frames.hpp"

namespace quipu {

frame stored_frame(const message& batch_or_cut) {
  frame stored{key_of(batch_or_cut), batch_or_cut.bytes()};
  batch_or_cut.visit<wire::Batch>([&](wire::Batch::Reader batch) {
    for (const auto submission : batch.getSubmissions()) {
      stored.records += submission.getRecords().size();
    }
  });
  return stored;
}

}  // namespace quipu
