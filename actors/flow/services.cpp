#include "actors/flow/services.hpp"

#include "actors/flow/steward.hpp"
#include "messages/flow/codec.hpp"

namespace quipu {
namespace flow {
namespace {

constexpr duration least_fence_pause = std::chrono::milliseconds{50};
constexpr duration watch_pause = std::chrono::milliseconds{500};

/// Begins a tenure, and another whenever one ends. A color that has never had a workflow is left
/// alone until the first call.
class flow_service final : public service {
public:
  flow_service(service_context& context, const flow_meters& meters)
      : context_{context}, meters_{meters} {}

  void lead() override { watch_fences(std::nullopt); }

  void take(const incoming_call& call) override {
    wanted_ = true;
    if (steward_ && steward_->is_ready()) {
      steward_->take(call);
      remember({call, true});
    } else {
      remember({call, false});
    }
  }

  void idle() override {
    if (steward_ && steward_->is_ready()) {
      take_held_calls();
      steward_->work();
    }
    if (steward_ && steward_->term().ending()) {
      last_failure_ = steward_->term().ending()->message;
      steward_.reset();
      has_held_calls_ = true;
      pause();
    }
    if (wanted_ && !steward_ && !fencing_) {
      fence();
    }
  }

  void on_new_routes() override {
    if (steward_) {
      steward_->reset_timer();
    }
  }

  boost::json::object inspect() const override {
    boost::json::object state = steward_ ? steward_->inspect() : boost::json::object{};
    state["ready"] = steward_ && steward_->is_ready();
    state["last_failure"] = last_failure_;
    return state;
  }

private:
  struct open_call {
    incoming_call call;
    /// By any tenure, so it may have taken effect.
    bool was_taken = false;
  };

  /// Every call is harmless to repeat, so the next tenure takes those that one leaves unanswered.
  void remember(open_call added) {
    has_held_calls_ |= !added.was_taken;
    remembered_bytes_ += 1_KiB + added.call.request.size();
    calls_.push_back(std::move(added));
    if (remembered_bytes_ > prune_at_bytes_) {
      std::erase_if(calls_, [](const open_call& each) { return !each.call.is_open(); });
      remembered_bytes_ = 0;
      for (const open_call& each : calls_) {
        remembered_bytes_ += 1_KiB + each.call.request.size();
      }
      prune_at_bytes_ = 2 * remembered_bytes_ + 1_MiB;
    }
  }

  void take_held_calls() {
    if (!std::exchange(has_held_calls_, false)) {
      return;
    }
    remembered_bytes_ = 0;
    for (const open_call& each : std::exchange(calls_, {})) {
      try {
        if (each.call.is_open()) {
          take(each.call);
        }
      } catch (const kj::Exception& malformed) {
        each.call.answer(fail(error_code::invalid, std::string{"malformed request: "} +
                                                       malformed.getDescription().cStr()));
      }
    }
  }

  // Without a tenure, no finished run is collected.
  void fence() {
    fencing_ = true;
    entry claim{std::vector<new_record>{{runs_book, {fence_tag}, rows_record({})}}};
    claim.frees_space = true;
    context_.log().append(std::move(claim), context_.now(), [this](const result<receipt>& fenced) {
      fenced ? begin_tenure(*fenced) : refuse_calls(fenced.error());
    });
  }

  void begin_tenure(const receipt& fenced) {
    fencing_ = false;
    context_.log().append({trim{runs_book, fence_tag, fenced.seq}}, context_.now(),
                          [](const result<receipt>& /*trimmed*/) {});
    steward_ = std::make_unique<steward>(context_, fenced, meters_);
    check_fence();
  }

  void refuse_calls(error why) {
    last_failure_ = why.message;
    if (why.code == error_code::outcome_unknown) {
      why = {error_code::unavailable, "the color takes no writes for now"};
    }
    for (const open_call& each : std::exchange(calls_, {})) {
      each.call.answer(fail(each.was_taken ? unknown_after(why) : why));
    }
    pause();
  }

  // It is random, so that of two nodes that both believe they are the steward, one gets work done.
  void pause() {
    fencing_ = true;
    const duration length = least_fence_pause * (1 + context_.random() % 8);
    context_.at(context_.now() + length, [this] { fencing_ = false; });
  }

  /// An idle steward would otherwise never learn of the runs that another has begun.
  void watch_fences(std::optional<seqnum> from) {
    const query next{.book = runs_book,
                     .tag = fence_tag,
                     .from = from,
                     .wait = limits::read_wait,
                     .consistency = stale{}};
    context_.log().read(next, context_.now(), [this](const result<page>& found) {
      if (!found) {
        context_.at(context_.now() + watch_pause, [this] { watch_fences(std::nullopt); });
        return;
      }
      if (!found->records.empty()) {
        wanted_ = true;
        newest_fence_ = std::max(newest_fence_, found->records.back().seq);
        check_fence();
      }
      watch_fences(found->next);
    });
  }

  void check_fence() {
    if (steward_ && steward_->term().fence() < newest_fence_) {
      steward_->term().end({error_code::unavailable, "another node has taken the workflows over"});
    }
  }

  service_context& context_;
  flow_meters meters_;
  std::unique_ptr<steward> steward_;
  bool wanted_ = false;
  /// A fence is on its way, or the pause before one has not ended.
  bool fencing_ = false;
  seqnum newest_fence_{};
  std::string last_failure_;
  std::vector<open_call> calls_;
  bool has_held_calls_ = false;
  std::size_t remembered_bytes_ = 0;
  std::size_t prune_at_bytes_ = 1_MiB;
};

}  // namespace
}  // namespace flow

service_factory flow_services(const tuning& /*tuned*/, metrics& meters) {
  const flow::flow_meters series{
      meters.counter("flow_runs_finished_total", "Runs that this node has seen to their end"),
      meters.counter("flow_tenures_total", "Times that this node took a color's workflows up")};
  return [series](service_context& context) {
    return std::make_unique<flow::flow_service>(context, series);
  };
}

}  // namespace quipu
