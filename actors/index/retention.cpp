#include "actors/index/retention.hpp"

#include "actors/index/run.hpp"

namespace quipu {
namespace {

constexpr std::size_t books_per_round = 512;
constexpr std::size_t chunks_per_book = 4096;

struct due_trim {
  std::string book;
  seqnum before{};
  std::uint64_t policy = 0;
};

/// The last record that is too old, or that the newer ones leave no room for.
seqnum last_expired(index_work& work, wire::Retention::Reader policy, log_time now) {
  const std::string stream = stream_key(view_of(policy.getBook()));
  const seqnum trimmed = trim_point(work, stream);
  const std::uint64_t bytes =
      book_row::from(work.get(row_key(row_kind::book, book_of(stream)))).bytes;
  std::uint64_t excess =
      policy.getMaxBytes() == 0 ? 0 : bytes - std::min(bytes, policy.getMaxBytes());
  const log_time oldest =
      policy.getMaxAge() == 0 ? log_time::min() : now - duration{policy.getMaxAge()};
  const std::string prefix = row_key(row_kind::chunk, stream);
  seqnum last{};
  auto& chunk = work.seek(row_key(prefix, trimmed));
  for (std::size_t read = 0; read < chunks_per_book && chunk.within(prefix); ++read, chunk.next()) {
    for (const run& each : runs_from(chunk.value())) {
      if (each.first <= trimmed) {
        return no_seqnum;  // Its size is not known until the last trim has been swept.
      }
      if (each.time >= oldest && excess == 0) {
        return last;
      }
      if (each.time >= oldest && excess < each.bytes) {
        // The sizes within a run are not known, so rounding down drops nothing that might fit.
        const std::uint64_t surplus = excess * each.count / each.bytes;
        return surplus == 0 ? last : after(each.first, surplus - 1);
      }
      excess -= std::min<std::uint64_t>(excess, each.bytes);
      last = each.last();
    }
  }
  return last;
}

}  // namespace

message retention_check::find_expired(index_work& work, log_time now) {
  const std::string prefix = row_key(row_kind::retention);
  std::vector<message> policies;
  auto& row = work.seek(prefix + resume_);
  for (; row.within(prefix) && policies.size() < books_per_round; row.next()) {
    policies.push_back(body_of<wire::RetentionRow>(row.value()));
  }
  resume_ = row.within(prefix) ? row.key().substr(1) : "";

  std::vector<due_trim> trims;
  for (const message& each : policies) {
    const auto policy = each.as<wire::RetentionRow>();
    if (const seqnum last = last_expired(work, policy.getRetention(), now); last != no_seqnum) {
      trims.push_back({policy.getRetention().getBook(), after(last), policy.getSeq()});
    }
  }
  draft<wire::Submission> submission{trims.size() * 128};
  write_each(submission->initEntries(trims.size()), trims, [](auto entry, const due_trim& each) {
    auto trim = entry.initTrim();
    trim.setBook(as_text(each.book));
    trim.setBefore(raw(each.before));
    trim.setPolicy(each.policy);
  });
  return submission.done();
}

}  // namespace quipu
