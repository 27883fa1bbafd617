#include "actors/store/admission.hpp"

#include <fmt/format.h>

namespace quipu::stores {

void admission::admit(const consistency& level, seqnum least, callback<void> done) {
  if (const auto* bound = std::get_if<ticket>(&level)) {
    least = std::max(least, around_.bound_in(*bound));
  }
  (std::holds_alternative<latest>(level) ? latest_ : local_).push_back({least, std::move(done)});
}

void admission::send_queries() {
  send(local_, false);
  send(latest_, true);
}

void admission::catch_up(consistency level, callback<void> done) const {
  const query any{.book = book_of("-"),
                  .reverse = true,
                  .limit = 1,
                  .consistency = std::move(level),
                  .heads_only = true};
  around_.context.log().read(
      any, around_.context.now(),
      [done = std::move(done)](const result<page>& found) { done(found.map([](const page&) {})); });
}

// One that is ahead of the engine joins the latest reads, which also show whether it is ahead of
// the log.
void admission::send(std::vector<applicant>& line, bool is_latest) {
  if (line.empty()) {
    return;
  }
  auto admit_all = [this, is_latest,
                    asked = std::exchange(line, {})](const result<>& outcome) mutable {
    const seqnum position = around_.position();
    for (applicant& each : asked) {
      if (!outcome || each.least <= position) {
        each.done(outcome);
      } else if (is_latest) {
        each.done(fail(
            error_code::invalid,
            fmt::format("the seqnum or Ticket {} is ahead of the log: use one that a reply gave",
                        raw(each.least))));
      } else {
        latest_.push_back(std::move(each));
      }
    }
  };
  catch_up(is_latest ? consistency{latest{}} : around_.context.log().position(),
           std::move(admit_all));
}

}  // namespace quipu::stores
