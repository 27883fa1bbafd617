#pragma once

#include <optional>

#include "actors/role.hpp"
#include "storage/twin_file.hpp"

namespace quipu {

/// Saves what a supervisor must never forget: its disk id, its votes and the layout.
class vault final : public role {
public:
  explicit vault(twin_file file) : file_{std::move(file)} {}

  void receive(const envelope& mail, outbox& out) override;
  void idle(outbox& out) override;
  void wake(outbox& out) override;
  boost::json::object inspect() const override;

private:
  void save(outbox& out);
  message health() const;

  twin_file file_;
  /// The newest Save, until it succeeds. It makes the earlier ones needless.
  std::optional<envelope> unsaved_;
  bool tried_ = false;
  std::optional<error> failure_;
  std::uint64_t saved_serial_ = 0;
};

}  // namespace quipu
