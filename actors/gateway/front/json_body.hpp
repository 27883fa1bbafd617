#pragma once

#include <initializer_list>
#include <span>

#include <boost/json/value.hpp>

#include "actors/gateway/front/call.hpp"

namespace quipu {

/// The request's body. If it is malformed, that is the call's fault and the result is null.
boost::json::value json_body(call& asked);

/// Reads one object of a request's body strictly, leaving any fault with the call. A field that is
/// null counts as absent.
class json_fields {
public:
  /// `place` names the object in messages, such as "records[2]".
  json_fields(call& asked, const boost::json::value& object, std::string place,
              std::initializer_list<std::string_view> known);

  const boost::json::value* find(std::string_view name) const;
  std::optional<std::string_view> text(std::string_view name) const;
  std::string_view required_text(std::string_view name) const;
  std::span<const boost::json::value> list(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;

  template <class T>
  std::optional<T> option(std::string_view name, result<T> (*parse)(std::string_view)) const {
    const auto found = text(name);
    return found ? std::optional{asked_.take(parse(*found), name)} : std::nullopt;
  }

  void fault(std::string_view name, std::string_view problem) const;

private:
  call& asked_;
  const boost::json::object* object_;
  std::string place_;
};

}  // namespace quipu
