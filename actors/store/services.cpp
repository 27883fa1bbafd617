#include "actors/store/services.hpp"

namespace quipu {
namespace {

class store_service final : public service {
public:
  void take(const incoming_call& call) override {
    call.answer(fail(error_code::invalid, "a call is of no known kind"));
  }
  boost::json::object inspect() const override { return {}; }
};

}  // namespace

service_factory store_services(const tuning& /*tuned*/, metrics& /*meters*/) {
  return [](service_context&) { return std::make_unique<store_service>(); };
}

}  // namespace quipu
