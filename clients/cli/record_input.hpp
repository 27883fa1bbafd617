#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "messages/error.hpp"

namespace quipu {

/// Cuts a stream into records, and never holds more of it than one record may be.
class record_input {
public:
  explicit record_input(std::istream& input);

  /// Without its LF or CRLF, or the byte order mark before the first. Nothing at the end.
  result<std::optional<std::string>> next_line();
  /// Everything that is left, byte for byte.
  result<std::string> rest();

private:
  result<std::string> checked(std::string_view bytes) const;

  std::istream& input_;
  std::vector<char> space_;
  bool at_start_ = true;
};

}  // namespace quipu
