#include "actors/store/grounds.hpp"

namespace quipu::stores {

grounds::grounds(service_context& host, view_cache& cache, metrics& meters)
    : context{host},
      views{cache},
      color{host.routes().colors.at(host.color()).color},
      replayed_total{meters.counter("quipu_store_replayed_records_total",
                                    "Records that were applied to work out an object's state")},
      snapshots_total{meters.counter("quipu_store_snapshots_total",
                                     "Durable snapshots of objects that were written")} {}

seqnum grounds::bound_in(const ticket& given) const {
  return given.bound_for(context.routes().cluster, color).value_or(no_seqnum);
}

void grounds::read(query request, callback<page> done) const {
  request.consistency = context.log().position();
  context.log().read(std::move(request), context.now(), std::move(done));
}

void grounds::last_head(std::string book, std::string tag, seqnum through,
                        callback<record> done) const {
  read({.book = std::move(book),
        .tag = std::move(tag),
        .from = through,
        .reverse = true,
        .limit = 1,
        .heads_only = true},
       [done = std::move(done)](result<page> found) {
         if (!found && found.error().code != error_code::trimmed) {
           return done(fail(std::move(found.error())));
         }
         done(found && !found->records.empty() ? std::move(found->records.front()) : record{});
       });
}

void grounds::append(entry request, callback<void> done) const {
  context.log().append(std::move(request), context.now(),
                       [done = std::move(done)](const result<receipt>& outcome) {
                         done(outcome.map([](const receipt&) {}));
                       });
}

}  // namespace quipu::stores
