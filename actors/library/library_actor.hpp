#pragma once

#include <map>
#include <set>

#include "actors/library/hosted_service.hpp"

namespace quipu {

/// Runs one library on a node: a service for each color that needs one here.
class library_actor final : public role {
public:
  library_actor(library kind, service_factory make, std::uint64_t seed);

  void start(outbox& out) override;
  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void on(wire::Routes::Reader routes, outbox& out);
  void from_caller(const envelope& mail, outbox& out);
  hosted_service& serve(const std::string& color, color_id id);

  library_grounds grounds_;
  service_factory make_;
  std::map<color_id, hosted_service> services_;
  /// The services that have had mail since they last worked.
  std::set<color_id> stirred_;
};

}  // namespace quipu
