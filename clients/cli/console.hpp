#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "messages/logbook.hpp"

namespace quipu {

/// Data goes to standard output, which is buffered until `flush_output` unless it is a terminal.
void print_line(std::string_view text);
void print_json(const boost::json::value& value);
result<> flush_output();
/// For lines that a user is waiting to see.
void announce(std::string_view text);
/// Diagnostics go to standard error.
void note(std::string_view text);

/// Prints the data, after its book if it names one, or with `as_json` the whole record.
void print_record(const record& shown, bool as_json);
/// Escapes whatever could move a terminal's cursor or change its state.
std::string terminal_safe(std::string_view bytes);

using table_rows = std::vector<std::vector<std::string>>;
/// Lines of aligned columns, with no final line end.
std::string format_table(const table_rows& rows);
/// As a table's cell: bare strings, lists with commas, and "-" for nothing.
std::string cell_of(const boost::json::value& value);
std::string milliseconds_of(duration span);
std::string text_of(seqnum seq);

}  // namespace quipu
