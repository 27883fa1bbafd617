#pragma once

#include <map>

#include "actors/gateway/front/color_sessions.hpp"
#include "messages/flow/allow_list.hpp"

namespace quipu::flow {

/// A worker inside the front, which takes the runs of flows that have endpoints and has those
/// execute them. It polls only if the configuration allows some URL.
class endpoint_caller {
public:
  /// A pattern that is malformed is logged, and allows nothing.
  endpoint_caller(const boost::asio::any_io_executor& executor, color_sessions& sessions,
                  const std::vector<std::string>& patterns);
  endpoint_caller(endpoint_caller&&) = delete;
  ~endpoint_caller();

  /// Of the front that this thread runs.
  static const allow_list& allowed();

private:
  class color_worker;

  void serve(const boost::asio::any_io_executor& executor, const std::string& color);

  color_sessions& sessions_;
  allow_list allowed_;
  std::map<std::string, std::shared_ptr<color_worker>> workers_;
};

}  // namespace quipu::flow
