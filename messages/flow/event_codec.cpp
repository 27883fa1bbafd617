#include <kj/debug.h>

#include "messages/flow/codec.hpp"

// Every type of event has some of the same few fields, so one function serves them all.

namespace quipu::flow {
namespace {

using event_builder = schema::Event::Builder;
using event_reader = schema::Event::Reader;

/// Calls `visit(text, setter, getter)` for each text that the event has.
template <class Event, class Visit>
void for_each_text(Event& each, const Visit& visit) {
  if constexpr (requires { each.name; }) {
    visit(each.name, &event_builder::setName, &event_reader::getName);
  }
  if constexpr (requires { each.key; }) {
    visit(each.key, &event_builder::setKey, &event_reader::getKey);
  }
  if constexpr (requires { each.value; }) {
    visit(each.value, &event_builder::setValue, &event_reader::getValue);
  }
  if constexpr (requires { each.ticket; }) {
    visit(each.ticket, &event_builder::setTicket, &event_reader::getTicket);
  }
  if constexpr (requires { each.version; }) {
    visit(each.version, &event_builder::setVersion, &event_reader::getVersion);
  }
  if constexpr (requires { each.token; }) {
    visit(each.token, &event_builder::setToken, &event_reader::getToken);
  }
  if constexpr (requires { each.parent; }) {
    visit(each.parent, &event_builder::setParent, &event_reader::getParent);
  }
  if constexpr (requires { each.transaction; }) {
    visit(each.transaction, &event_builder::setTransaction, &event_reader::getTransaction);
  }
}

/// The same for numbers, and for what is stored as one.
template <class Event, class Visit>
void for_each_number(Event& each, const Visit& visit) {
  if constexpr (requires { each.position; }) {
    visit(each.position, &event_builder::setPosition, &event_reader::getPosition);
  }
  if constexpr (requires { each.number; }) {
    visit(each.number, &event_builder::setNumber, &event_reader::getNumber);
  }
  if constexpr (requires { each.kind; }) {
    visit(each.kind, &event_builder::setKind, &event_reader::getKind);
  }
  if constexpr (requires { each.status; }) {
    visit(each.status, &event_builder::setStatus, &event_reader::getStatus);
  }
  if constexpr (requires { each.continues; }) {
    visit(each.continues, &event_builder::setContinues, &event_reader::getContinues);
  }
  if constexpr (requires { each.time; }) {
    visit(each.time, &event_builder::setTime, &event_reader::getTime);
  }
  if constexpr (requires { each.due; }) {
    visit(each.due, &event_builder::setDue, &event_reader::getDue);
  }
  if constexpr (requires { each.seq; }) {
    visit(each.seq, &event_builder::setSeq, &event_reader::getSeq);
  }
}

template <class Number>
auto stored_form(Number value) {
  if constexpr (std::is_arithmetic_v<Number>) {
    return value;
  } else {
    return raw(value);
  }
}

template <class Number, class Stored>
Number number_from(Stored stored) {
  if constexpr (std::is_same_v<Number, operation_kind>) {
    return kind_from(stored);
  } else if constexpr (std::is_same_v<Number, run_status>) {
    return status_from(stored);
  } else if constexpr (std::is_same_v<Number, log_time>) {
    return log_time_at(stored);
  } else {
    return Number{stored};
  }
}

template <class Event>
void write_fields(event_builder to, const Event& each) {
  for_each_text(each, [&](const std::string& text, auto set, auto /*get*/) {
    if (!text.empty()) {
      (to.*set)(as_text(text));
    }
  });
  for_each_number(each, [&](auto value, auto set, auto /*get*/) { (to.*set)(stored_form(value)); });
  if constexpr (requires { each.why; }) {
    write(to.initWhy(), each.why);
  }
}

template <class Event>
event read_fields(event_reader stored) {
  event read{std::in_place_type<Event>};
  auto& each = std::get<Event>(read);
  for_each_text(
      each, [&](std::string& text, auto /*set*/, auto get) { text = view_of((stored.*get)()); });
  for_each_number(each, [&]<class Number>(Number& value, auto /*set*/, auto get) {
    value = number_from<Number>((stored.*get)());
  });
  if constexpr (requires { each.why; }) {
    each.why = fault_from(stored.getWhy());
  }
  return read;
}

template <class... Events>
constexpr auto readers_of(std::type_identity<std::variant<Events...>> /*all*/) {
  return std::array{&read_fields<Events>...};
}

}  // namespace

run_status status_from(std::uint8_t stored) {
  KJ_REQUIRE(stored < status_names.size(), "a status is unknown");
  return run_status{stored};
}

operation_kind kind_from(std::uint8_t stored) {
  KJ_REQUIRE(stored < kind_names.size(), "an operation is of no known kind");
  return operation_kind{stored};
}

void write(schema::Fault::Builder to, const fault& from) {
  to.setCode(as_text(from.code));
  to.setMessage(as_text(from.message));
}

fault fault_from(schema::Fault::Reader stored) {
  return {string_of(stored.getCode()), string_of(stored.getMessage())};
}

void write(schema::Event::Builder to, const event& from) {
  to.setType(from.index());
  std::visit([&](const auto& each) { write_fields(to, each); }, from);
}

event event_from(schema::Event::Reader stored) {
  static constexpr auto readers = readers_of(std::type_identity<event>{});
  KJ_REQUIRE(stored.getType() < readers.size(), "an event is of no known type");
  return readers.at(stored.getType())(stored);
}

std::size_t size_of(const event& each) {
  std::size_t bytes = 176;
  const auto add = [&](const auto& fields) {
    for_each_text(fields,
                  [&](const std::string& text, auto... /*access*/) { bytes += text.size(); });
    if constexpr (requires { fields.why; }) {
      bytes += fields.why.code.size() + fields.why.message.size();
    }
  };
  std::visit(add, each);
  return bytes;
}

}  // namespace quipu::flow
