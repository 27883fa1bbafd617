#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

namespace quipu::flow {

/// The parts of a URL that has been allowed. A call uses these alone, so it goes where was checked.
struct function_address {
  bool secure = false;
  /// In lower case, and without brackets.
  std::string host;
  std::uint16_t port = 0;
  /// For the Host header.
  std::string authority;
  /// The path and the query, still percent-encoded.
  std::string target;
};

/// The URLs that a node may call, from `[functions] allow` in cluster.toml. It starts empty.
class allow_list {
public:
  result<> add(std::string_view pattern);
  bool empty() const { return patterns_.empty(); }
  result<function_address> admit(std::string_view url) const;

private:
  struct url_pattern {
    function_address base;
    bool covers_subdomains = false;
    bool covers_any_port = false;

    bool covers(const function_address& asked) const;
  };

  std::vector<url_pattern> patterns_;
};

}  // namespace quipu::flow
