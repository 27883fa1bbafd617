#pragma once

#include <boost/json/object.hpp>

#include "messages/queue/requests.hpp"

// The JSON that HTTP and the command line both show.

namespace quipu::queues {

boost::json::object json_of(const queued_message& shown, boost::json::storage_ptr memory = {});
boost::json::object json_of(const settings& shown, std::string_view queue);
boost::json::object json_of(const status& shown, std::string_view queue);
boost::json::object json_of(const lease_receipt& receipt, bool accepted);

}  // namespace quipu::queues
