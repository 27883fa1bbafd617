#pragma once

#include <map>

#include "actors/relay/chore.hpp"
#include "actors/relay/copier.hpp"

namespace quipu::relay {

/// A color's work as a broker. It watches for parts, has a copier for each target so that none
/// waits for another, trims behind them, and winds up when the color is closing.
class dispatcher {
public:
  dispatcher(service_context& context, color_id broker, prometheus::Counter& parts_copied);

  /// Takes up all that is waiting, for routes or after a failure.
  void proceed();
  boost::json::object inspect() const;

private:
  enum class phase : std::uint8_t { open, fenced, closed };

  void survey(const std::string& after_tag, const consistency& level, seqnum newest);
  void await_first_record();
  void follow(seqnum seen);
  void stop_watching();
  void take_in(const tag_list& lanes);
  void take_in(const page& parts);
  void extend(const std::string& lane, seqnum last, const ticket& seen);
  void spend(const std::string& tag, seqnum through);
  void trim_behind();
  void wind_up();
  void raise_fence();
  bool is_closing() const;

  service_context& context_;
  color_id broker_;
  prometheus::Counter& parts_copied_;
  chore chores_;

  std::map<color_id, copier> copiers_;
  /// The last seqnum that can be dropped from each tag. The empty tag is the book's own stream.
  std::map<std::string, seqnum> spent_;
  phase phase_ = phase::open;
  bool watching_ = false;
  bool trimming_ = false;
  bool winding_up_ = false;
};

}  // namespace quipu::relay
