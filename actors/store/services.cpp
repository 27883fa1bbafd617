#include "actors/store/services.hpp"

#include <fmt/format.h>

#include "actors/store/answers.hpp"
#include "actors/store/compactor.hpp"
#include "actors/store/kept_outcomes.hpp"
#include "actors/store/questions.hpp"
#include "messages/spelling.hpp"
#include "messages/store/recall.capnp.h"

namespace quipu {
namespace stores {
namespace {

/// Past this many, the stores that nothing uses are forgotten.
constexpr std::size_t usual_stores = 1024;
/// Each holds a query, and other reads must still find room among those.
constexpr std::size_t most_watches = limits::open_queries / 2;
constexpr unsigned most_restarts = 3;
/// How far a time may be ahead of this node's guess, and still count as now.
constexpr duration time_tolerance = std::chrono::seconds{1};

message names_reply(const book_list& found) {
  draft<schema::StoreNames> reply;
  auto names = reply->initNames(found.books.size());
  for (capnp::uint index = 0; index < names.size(); ++index) {
    const std::string name = found.books[index].name.substr(book_of("").size());
    names.set(index, as_text(name));
  }
  reply->setMore(found.more);
  return reply.done();
}

/// False if the call is not for the names of the stores.
bool answer_names(service_context& host, const incoming_call& call) {
  return call.request.visit<schema::ListStores>([&](schema::ListStores::Reader asked) {
    const std::string_view last = view_of(asked.getAfter());
    host.log().list(
        {last.empty() ? "" : book_of(last), asked.getLimit(), call.consistency, book_of("")},
        host.now(),
        [call](const result<book_list>& found) { call.answer(found.map(names_reply)); });
  });
}

class store_service final : public service {
public:
  store_service(service_context& host, view_cache& views, metrics& meters)
      : around_{host, views, meters} {}

  void lead() override { compactor_.look(); }

  void take(const incoming_call& call) override {
    if (answer_recall(around_, call) || answer_names(around_.context, call)) {
      return;
    }
    auto asked = question::from(call.request);
    if (!asked) {
      return call.answer(fail(std::move(asked.error())));
    }
    const bool is_watch = std::holds_alternative<versions_request>(asked->request);
    if (is_watch && watches_ >= most_watches) {
      return call.answer(fail(error_code::overloaded,
                              fmt::format("this node has {} watches open: use another", watches_)));
    }
    watches_ += is_watch ? 1 : 0;
    shared_store store = open(asked->store());
    admit(std::make_shared<job>(job{call, std::move(*asked), std::move(store)}));
  }

  void idle() override {
    replays_.start_passes();
    door_.send_queries();
  }

  boost::json::object inspect() const override {
    return {{"replayed", around_.replayed},        {"snapshots", around_.snapshots},
            {"replays", replays_.open()},          {"watches", watches_},
            {"view_bytes", around_.views.bytes()}, {"uncompacted_stores", compactor_.unfinished()}};
  }

private:
  struct job {
    incoming_call call;
    question asked;
    shared_store store;
    seqnum at{};
    unsigned restarts = 0;
  };
  using shared_job = std::shared_ptr<job>;

  shared_store open(const std::string& name) {
    if (stores_.size() > forget_past_) {
      absl::erase_if(stores_, [](const auto& each) { return each.second.use_count() == 1; });
      forget_past_ = std::max(usual_stores, 2 * stores_.size());
    }
    shared_store& store = stores_[name];
    if (!store) {
      store = std::make_shared<known_store>(around_, name);
    }
    return store;
  }

  callback<void> then(shared_job work, void (store_service::*next)(const shared_job&)) {
    return [this, work = std::move(work), next](const result<>& outcome) {
      outcome ? (this->*next)(work) : finish(work, fail(outcome.error()));
    };
  }

  // A snapshot that is named is the same at every level.
  void admit(const shared_job& work) {
    const std::optional<seqnum> named = work->asked.at().seq;
    const auto* watch = std::get_if<versions_request>(&work->asked.request);
    if (named && named <= around_.position()) {
      return learn_store(work);
    }
    door_.admit(named ? stale{} : work->call.consistency,
                watch != nullptr ? watch->after : named.value_or(no_seqnum),
                then(work, &store_service::learn_store));
  }

  void learn_store(const shared_job& work) {
    const moment at = work->asked.at();
    work->at = at.seq.value_or(around_.position());
    work->store->refresh(
        then(work, at.time ? &store_service::find_time : &store_service::read_store));
  }

  void find_time(const shared_job& work) {
    const log_time time = work->asked.at().time.value();
    if (time > around_.context.log_now() + time_tolerance) {
      return finish(work, fail(error_code::invalid, format_time(time) + " is in the future"));
    }
    work->store->last_by(time, [this, work, time](const result<record>& last) {
      if (!last) {
        return finish(work, fail(last.error()));
      }
      work->at = time < last->time ? no_seqnum : last->seq;
      work->store->confirm(work->at, then(work, &store_service::read_store));
    });
  }

  void read_store(const shared_job& work) {
    if (const auto kept = work->store->check_kept(work->at); !kept) {
      return finish(work, fail(kept.error()));
    }
    reading read{replays_, work->store, work->at,
                 [this, work](result<message> reply) { finish(work, std::move(reply)); }};
    std::visit([&](const auto& request) { serve(request, std::move(read), work->call); },
               work->asked.request);
  }

  template <class Request>
  void serve(const Request& request, reading read, const incoming_call& /*call*/) {
    answer(request, std::move(read));
  }

  static void serve(const versions_request& request, reading read, const incoming_call& call) {
    answer(request, std::move(read), call);
  }

  void serve(const effect_request& request, reading read, const incoming_call& /*call*/) {
    replays_.effect_of(read.store, request.key, request.seq,
                       [done = std::move(read.done)](result<view> state) {
                         done(std::move(state).map([](view got) {
                           const sought object{.found = std::move(got)};
                           return objects_reply({&object, 1}, object.found.tail);
                         }));
                       });
  }

  static void serve(const describe_request& /*request*/, reading read,
                    const incoming_call& /*call*/) {
    draft<schema::Description> reply;
    write(reply->initCharter(), read.store->info());
    reply->setSeq(raw(read.store->info().seq));
    read.done(reply.done());
  }

  // The horizon may pass the snapshot that was picked for a slow read. Then it gets a newer one.
  void finish(const shared_job& work, result<message> reply) {
    const moment at = work->asked.at();
    if (!reply && reply.error().code == error_code::trimmed && !at.seq && !at.time &&
        ++work->restarts <= most_restarts) {
      return admit(work);
    }
    watches_ -= std::holds_alternative<versions_request>(work->asked.request) ? 1 : 0;
    work->call.answer(std::move(reply));
  }

  grounds around_;
  admission door_{around_};
  replays replays_{around_};
  compactor compactor_{around_, door_, replays_, [this](const auto& name) { return open(name); }};
  absl::flat_hash_map<std::string, shared_store> stores_;
  std::size_t forget_past_ = usual_stores;
  std::size_t watches_ = 0;
};

}  // namespace
}  // namespace stores

service_factory store_services(const tuning& tuned, metrics& meters) {
  return [views = std::make_shared<stores::view_cache>(tuned.view_cache_bytes),
          &meters](service_context& host) {
    return std::make_unique<stores::store_service>(host, *views, meters);
  };
}

}  // namespace quipu
