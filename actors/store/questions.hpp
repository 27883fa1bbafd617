#pragma once

#include <variant>

#include "messages/message.hpp"
#include "messages/store/requests.hpp"

namespace quipu::stores {

struct effect_request {
  std::string store;
  std::string key;
  seqnum seq{};
};

struct describe_request {
  std::string store;
};

/// A call to the service, read and checked in full.
struct question {
  static result<question> from(const message& call);

  const std::string& store() const;
  /// The state of the log that it is about.
  moment at() const;

  std::variant<get_request, list_request, versions_request, effect_request, describe_request>
      request;
};

}  // namespace quipu::stores
