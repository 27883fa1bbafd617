#pragma once

#include "clients/cpp/session_access.hpp"
#include "messages/flow/requests.hpp"

namespace quipu::flow {

/// The runs of one flow, through a client or a context. Inputs, values and results are JSON text.
class runs {
public:
  /// `flow` is `name` or `name@color`.
  runs(const logbooks& owner, std::string flow) : access_{owner}, flow_{std::move(flow)} {}

  /// Starts the run unless it exists, and waits up to `wait` for it to finish or halt. Fails with
  /// `refused` if it was started with another input. The run inherits the owner's position.
  result<run_view> start(std::string id, std::string input, duration wait = {}) const;
  result<run_view> describe(std::string id, duration wait = {}) const;
  result<run_view> signal(std::string id, std::string name, std::string value = "true") const;
  result<run_view> cancel(std::string id) const;
  result<run_view> resume(std::string id, std::string version = {}) const;

  // All that can be asked, in both forms. The requests' `flow` is filled in.
  result<run_view> ask(run_request request) const;
  void ask(run_request request, callback<run_view> done) const;
  result<run_list> list(run_query request = {}) const;
  void list(run_query request, callback<run_list> done) const;
  /// An endpoint's URL is checked only when a node calls it.
  result<flow_settings> configure(settings_request request) const;
  void configure(settings_request request, callback<flow_settings> done) const;

private:
  template <class Reply, class Request>
  void submit(Request request, std::size_t bytes, callback<Reply> done) const;

  session_access access_;
  std::string flow_;
};

}  // namespace quipu::flow
