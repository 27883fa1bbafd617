#include "actors/flow/services.hpp"

namespace quipu {
namespace {

class flow_service final : public service {
public:
  void take(const incoming_call& call) override {
    call.answer(fail(error_code::invalid, "a call is of no known kind"));
  }
  boost::json::object inspect() const override { return {}; }
};

}  // namespace

service_factory flow_services(const tuning& /*tuned*/, metrics& /*meters*/) {
  return [](service_context&) { return std::make_unique<flow_service>(); };
}

}  // namespace quipu
