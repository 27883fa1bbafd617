#include "messages/record_json.hpp"

#include <array>

#include <absl/strings/escaping.h>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {

std::string record_json(const record& shown) {
  std::array<unsigned char, 2_KiB> scratch;
  boost::json::monotonic_resource memory{scratch.data(), scratch.size()};
  boost::json::object fields(5, &memory);
  fields["seq"] = std::to_string(raw(shown.seq));
  fields["time"] = format_time(shown.time);
  if (!shown.book.empty()) {
    fields["book"] = shown.book;
  }
  fields["tags"] = boost::json::array(shown.tags.begin(), shown.tags.end(), &memory);
  if (is_utf8(shown.data)) {
    fields["data"] = shown.data;
  } else {
    fields["data_base64"] = absl::Base64Escape(shown.data);
  }
  return boost::json::serialize(fields);
}

}  // namespace quipu
