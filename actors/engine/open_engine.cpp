#include "actors/engine/open_engine.hpp"

#include <fmt/format.h>

#include "messages/failure.hpp"
#include "messages/spelling.hpp"

namespace quipu {

using namespace std::chrono_literals;

namespace {

constexpr duration tick_period = 50ms;
/// An engine that has no more cuts than this to apply may be placed.
constexpr std::uint64_t ready_lag = 64;
/// A color that takes less than this part of a cache leaves the others their shares of all of it.
constexpr std::size_t token_share = 256;

}  // namespace

open_engine::open_engine(color_id color, const color_view& view, wire::Stored::Reader stored,
                         const tuning& tuned, metrics& meters, std::uint64_t seed)
    : view_{view},
      tuned_{tuned},
      metrics_{meters},
      checkpointer_{stored, tuned, meters},
      index_{checkpointer_.saved().position(), tuned.index_cache_bytes},
      judge_{index_},
      fetcher_{view, seed},
      follower_{color, checkpointer_.saved(), view, judge_, fetcher_},
      durability_{color, view, follower_},
      batcher_{color, view, tuned, meters},
      tail_{color, view, seed},
      cache_{color, tuned.record_cache_bytes, fetcher_, meters},
      aux_{color, view, tuned.aux_cache_bytes},
      reads_{{color, follower_.at(), index_, tail_, cache_, aux_, meters}, seed} {}

void open_engine::receive(const envelope& mail, outbox& out) {
  const message& body = mail.body;
  if (body.is<wire::Submission>()) {
    if (body.as<wire::Submission>().getEntries().size() != 0) {
      batcher_.submit(mail, out);
    }
  } else if (body.is<wire::Queries>()) {
    reads_.add(mail, out);
  } else if (body.is<wire::Batch>() || body.is<wire::Cut>()) {
    const bool fetched = mail.from.kind == role_kind::reader;
    on_frame(body, fetched ? follower::origin::fetched : follower::origin::unasked, out);
  } else if (body.is<wire::Credit>()) {
    reads_.repay(mail.from, body.as<wire::Credit>().getBytes(), out);
  } else if (body.is<wire::Hangup>()) {
    reads_.hang_up(mail.from);
    batcher_.hang_up(mail.from);
  } else if (body.is<wire::Loaded>()) {
    on(body.as<wire::Loaded>(), out);
  } else if (body.is<wire::Fetched>()) {
    fetcher_.on(body.as<wire::Fetched>(), out);
    end_fetches(out);
  } else if (body.is<wire::Stored>()) {
    checkpointer_.on(body.as<wire::Stored>());
  } else if (body.is<wire::Page>() || body.is<wire::Sift>()) {
    reads_.on_tables(body, out);
  } else {
    body.visit<wire::Aux, wire::AuxReply>([&](auto each) { aux_.on(each); });
    from_order(mail, out);
  }
}

void open_engine::from_order(const envelope& mail, outbox& out) {
  const message& body = mail.body;
  if (body.is<wire::Cuts>()) {
    on_sent(batcher_.on(body.as<wire::Cuts>(), mail.from, follower_.at(), out), out);
  } else if (body.is<wire::Progress>()) {
    durability_.on(body.as<wire::Progress>(), mail.from);
  } else if (body.is<wire::Durable>()) {
    durability_.on(body.as<wire::Durable>());
  } else if (body.is<wire::AskDurable>()) {
    durability_.on_question(mail.from, out);
  } else if (body.is<wire::Committed>()) {
    on(body.as<wire::Committed>());
  } else if (body.is<wire::Tail>()) {
    on(body.as<wire::Tail>(), mail.from);
  }
}

void open_engine::on_sent(const std::vector<message>& batches, outbox& out) {
  for (const message& batch : batches) {
    on_frame(batch, follower::origin::own, out);
  }
}

void open_engine::on_frame(const message& frame, follower::origin from, outbox& out) {
  follower_.offer(frame, from);
  if (frame.is<wire::Batch>()) {
    cache_.put(frame);
    if (from == follower::origin::fetched) {
      reads_.on_batch(key_of(frame), out);
    }
  }
}

void open_engine::on(wire::Committed::Reader news) {
  follower_.offer(copy_of(news.getCut()), follower::origin::unasked);
  follower_.commit(term_id{news.getCut().getTerm()}, news.getCut().getNumber());
}

void open_engine::on(wire::Tail::Reader answer, const address& sequencer) {
  if (const auto tail = tail_.on(answer, sequencer)) {
    view_.live->order() == color_order::TREE ? follower_.expect(view_.term, *tail)
                                             : follower_.commit(view_.term, *tail);
  }
}

void open_engine::on(wire::Loaded::Reader loaded, outbox& out) {
  index_.install(loaded);
  reads_.on_loaded(out);
  follow(out);
}

void open_engine::end_fetches(outbox& out) {
  const std::vector<frame_key> missing = fetcher_.take_missing();
  for (const frame_key& frame : missing) {
    follower_.give_up(frame);
  }
  reads_.on_fetch_ended(missing, out);
}

void open_engine::share_caches() {
  const std::size_t shares = view_.cache_users + 1;
  cache_.set_budget(tuned_.record_cache_bytes / shares);
  index_.set_budget(tuned_.index_cache_bytes / shares);
  aux_.set_budget(tuned_.aux_cache_bytes / shares);
}

void open_engine::on_new_view(outbox& out) {
  share_caches();
  for (const address& client : reads_.clients()) {
    if (client.node != out.self.node && !view_.reaches(client.node)) {
      reads_.hang_up(client);
      out.send(client, reset_for({error_code::unavailable, "the link to the engine broke"}));
    }
  }
  // Only a member of the term is sure to hear of every commit.
  if (view_.live && view_.live->find(out.self.node) == nullptr) {
    tail_.refresh();
  }
  fetcher_.tick(out);
  end_fetches(out);
}

void open_engine::work(outbox& out) {
  follow(out);
  durability_.announce(out);
  on_sent(batcher_.send_batches(follower_.at(), out), out);
  reads_.proceed(out);
  tail_.ask(out);
  if (follower_.between_cuts()) {
    between_cuts(out);
  }
  if (auto load = index_.take_load()) {
    out.send(out.local(role_kind::tables), std::move(*load));
    metrics_.index_loads.Increment();
  }
  uses_caches_ |= cache_.bytes() + index_.bytes() > tuned_.index_cache_bytes / token_share;
  arm_timer(out);
}

void open_engine::follow(outbox& out) {
  while (!follower_.between_cuts() || !checkpointer_.overdue(index_)) {
    switch (follower_.step(out)) {
    case follower::event::waiting:
      return;
    case follower::event::batch_applied:
      on_applied(follower_.last_heard(), out);
      break;
    case follower::event::cut_applied:
      between_cuts(out);
      break;
    case follower::event::term_ended:
      batcher_.on_term_ended();
      break;
    }
  }
}

void open_engine::on_applied(const hearing& heard, outbox& out) {
  const auto is_void = [](const outcome& each) { return each.verdict != wire::Verdict::ACCEPTED; };
  metrics_.records_applied.Increment(static_cast<double>(judge_.take_records_added()));
  metrics_.entries_void.Increment(
      static_cast<double>(std::ranges::count_if(heard.outcomes, is_void)));
  checkpointer_.note_applied(heard.batch.size());
  batcher_.on_applied(heard, follower_.at().position(), out);
}

// Shedding within a cut could take away, again and again, what its next entry has had loaded.
void open_engine::between_cuts(outbox& out) {
  if (checkpointer_.save_if_due(follower_.at(), reads_.wants_checkpoint(), index_, judge_, out)) {
    reads_.on_checkpoint(out);
  }
  index_.shed();
}

void open_engine::wake(outbox& out) {
  timer_.reset();
  fetcher_.tick(out);
  follower_.retry();
  durability_.tick(out);
  end_fetches(out);
  aux_.tick(out.now);
  enforce_retention(out);
}

// One engine does it for the color. The tables' answer is a Submission, appended like any other.
void open_engine::enforce_retention(outbox& out) {
  if (checkpointer_.retains() && out.now >= next_retention_check_ && view_.running() &&
      view_.live->shards.front().engine == out.self.node) {
    next_retention_check_ = out.now + tuned_.checkpoint_age / 8;
    const log_time now = view_.clock_offset
                             ? log_time{out.now.time_since_epoch() + *view_.clock_offset}
                             : log_time{};
    draft<wire::FindExpired> request;
    request->setNow(raw(std::max(now, follower_.at().time)));
    out.send(out.local(role_kind::tables), request.done());
  }
}

void open_engine::arm_timer(outbox& out) {
  std::optional<instant> due = reads_.next_alarm();
  if (fetcher_.busy() || tail_.busy() || aux_.busy() || durability_.busy() || follower_.missing() ||
      checkpointer_.has_unsaved(follower_.at()) || checkpointer_.retains()) {
    due = std::min(due.value_or(instant::max()), out.now + tick_period);
  }
  if (due && (!timer_ || *due < *timer_)) {
    timer_ = due;
    out.wake_at(*due);
  }
}

bool open_engine::needs_copy() const {
  return (follower_.missing() || follower_.has_diverged() || view_.forgets(follower_.at().term)) &&
         view_.index_beyond(follower_.at().position());
}

std::string open_engine::waiting_for() const {
  if (follower_.has_diverged() || view_.forgets(follower_.at().term)) {
    return "a node with a newer index to copy";
  }
  if (const auto& frame = follower_.missing()) {
    return fmt::format("a node with a good copy of {} {} of term {}",
                       frame->lane.shard == metalog_shard ? "cut" : "batch", frame->number,
                       raw(frame->lane.term));
  }
  return {};
}

engine_status open_engine::status() const {
  std::string obstacle = waiting_for();
  const bool knows_tail = tail_.ever_answered() || !view_.running();
  return {.ready = obstacle.empty() && knows_tail && follower_.lag() <= ready_lag,
          .saved = checkpointer_.saved(),
          .deaths = checkpointer_.deaths(),
          .waiting_for = std::move(obstacle),
          .uses_caches = uses_caches_};
}

boost::json::object open_engine::inspect() const {
  const mark& at = follower_.at();
  return {{"open", true},
          {"term", raw(at.term)},
          {"cut", at.cut},
          {"position", std::to_string(raw(at.position()))},
          {"time", format_time(at.time)},
          {"saved", std::to_string(raw(checkpointer_.saved().position()))},
          {"lag_cuts", follower_.lag()},
          {"waiting_for", waiting_for()},
          {"append_bytes", batcher_.bytes()},
          {"open_reads", reads_.open() - reads_.of_libraries()},
          {"library_reads", reads_.of_libraries()},
          {"record_cache_bytes", cache_.bytes()},
          {"index_cache_bytes", index_.bytes()}};
}

}  // namespace quipu
