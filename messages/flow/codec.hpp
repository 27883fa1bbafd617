#pragma once

#include "messages/flow/flow.capnp.h"
#include "messages/flow/requests.hpp"

// Between the plain structs and flow.capnp. Reading throws `kj::Exception` on what is malformed.

namespace quipu::flow {

namespace schema = wire::flow;

inline std::string string_of(capnp::Text::Reader text) {
  return std::string{view_of(text)};
}

run_status status_from(std::uint8_t stored);
operation_kind kind_from(std::uint8_t stored);

void write(schema::Fault::Builder to, const fault& from);
fault fault_from(schema::Fault::Reader stored);
void write(schema::Event::Builder to, const event& from);
event event_from(schema::Event::Reader stored);
void write(schema::Endpoint::Builder to, const endpoint& from);
endpoint endpoint_from(schema::Endpoint::Reader stored);
void write(schema::Settings::Builder to, const flow_settings& from);

message encode(const exchange& from);
message encode(const exchange_reply& from);
message encode(const run_request& from);
message encode(const run_view& from);
message encode(const run_query& from);
message encode(const run_list& from);
message encode(const settings_request& from);
message encode(const flow_settings& from);

exchange decode(schema::Exchange::Reader stored);
exchange_reply decode(schema::Deliveries::Reader stored);
run_request decode(schema::RunRequest::Reader stored);
run_view decode(schema::RunView::Reader stored);
run_query decode(schema::RunQuery::Reader stored);
run_list decode(schema::RunList::Reader stored);
settings_request decode(schema::SettingsRequest::Reader stored);
flow_settings decode(schema::Settings::Reader stored);

/// An empty text stands for an empty Ticket, and so does one that is malformed or too long.
ticket ticket_from(std::string_view text);
std::string text_of(const ticket& position);

}  // namespace quipu::flow
