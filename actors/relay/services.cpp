#include "actors/relay/services.hpp"

#include <map>

#include "actors/relay/arrivals.hpp"
#include "actors/relay/dispatcher.hpp"
#include "actors/relay/planner.hpp"
#include "messages/relay/books.hpp"
#include "messages/relay/relay.capnp.h"

namespace quipu {
namespace relay {
namespace {

/// A color's three roles in multi-color append: home, broker and target.
class relay_service final : public service {
public:
  relay_service(service_context& context, prometheus::Counter& parts_copied)
      : context_{context},
        color_{context.routes().colors.at(context.color()).color},
        planner_{context, color_},
        dispatcher_{context, color_, parts_copied},
        ticks_{context, [this] { tick(); }} {}

  void take(const incoming_call& call) override {
    if (call.request.is<wire::relay::Plan>()) {
      planner_.take(call);
    } else if (call.request.is<wire::relay::Await>()) {
      await(call.request.as<wire::relay::Await>(), call);
    } else {
      call.answer(fail(error_code::invalid, "a call is of no known kind"));
    }
  }

  // The first routes come with the stewardship, and start the dispatcher.
  void on_new_routes() override {
    planner_.reconsider_held();
    dispatcher_.proceed();
  }

  boost::json::object inspect() const override { return dispatcher_.inspect(); }

private:
  void await(wire::relay::Await::Reader asked, const incoming_call& call) {
    if (color_id{asked.getTarget()} != color_) {
      call.answer(fail(error_code::absent, "a color was removed, and with it its records"));
      return;
    }
    const color_id broker{asked.getBroker()};
    arrivals_.try_emplace(broker, context_, manifests_book(broker, color_))
        .first->second.await(seqnum{asked.getPart()}, call);
    ticks_.start();
  }

  void tick() {
    std::erase_if(arrivals_, [](const auto& each) { return each.second.is_idle(); });
    for (auto& [broker, each] : arrivals_) {
      each.tick();
      ticks_.start();
    }
  }

  service_context& context_;
  color_id color_;
  planner planner_;
  dispatcher dispatcher_;
  std::map<color_id, arrivals> arrivals_;
  chore ticks_;
};

}  // namespace
}  // namespace relay

service_factory relay_services(const tuning& /*tuned*/, metrics& meters) {
  prometheus::Counter& parts_copied = meters.counter(
      "relay_parts_copied_total", "Parts of multi-color appends copied into their colors");
  return [&parts_copied](service_context& context) {
    return std::make_unique<relay::relay_service>(context, parts_copied);
  };
}

}  // namespace quipu
