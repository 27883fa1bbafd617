#include "clients/cli/console.hpp"

#include <cstdio>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "messages/record_json.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

void write_line(std::FILE* stream, std::string_view text) {
  flockfile(stream);
  fwrite_unlocked(text.data(), 1, text.size(), stream);
  fputc_unlocked('\n', stream);
  funlockfile(stream);
}

// In UTF-8, the controls U+0080 to U+009F are 0xc2 and then 0x80 to 0x9f.
bool starts_with_wide_control(std::string_view text) {
  return text.size() > 1 && text[0] == '\xc2' && static_cast<unsigned char>(text[1]) < 0xa0;
}

}  // namespace

void print_line(std::string_view text) {
  write_line(stdout, text);
}

void print_json(const boost::json::value& value) {
  print_line(boost::json::serialize(value));
}

result<> flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return fail(error_code::io_failed, "cannot write to standard output");
  }
  return {};
}

void announce(std::string_view text) {
  print_line(text);
  std::fflush(stdout);
}

void note(std::string_view text) {
  write_line(stderr, text);
}

void print_record(const record& shown, bool as_json) {
  static const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  if (as_json) {
    print_line(record_json(shown));
    return;
  }
  if (!shown.book.empty()) {
    std::fputs((shown.book + '\t').c_str(), stdout);
  }
  on_terminal ? print_line(terminal_safe(shown.data)) : print_line(shown.data);
}

std::string terminal_safe(std::string_view bytes) {
  const bool readable = is_utf8(bytes);
  std::string safe;
  while (!bytes.empty()) {
    const bool wide_control = starts_with_wide_control(bytes);
    const absl::string_view next{bytes.data(), wide_control ? 2U : 1U};
    const bool harmless = absl::ascii_isascii(next[0])
                              ? next[0] == '\t' || !absl::ascii_iscntrl(next[0])
                              : readable && !wide_control;
    safe += harmless ? std::string{next} : absl::CHexEscape(next);
    bytes.remove_prefix(next.size());
  }
  return safe;
}

std::string format_table(const table_rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    text += text.empty() ? "" : "\n";
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool last = column + 1 == row.size();
      text += fmt::format("{:{}}", row[column], last ? 0 : widths[column] + 2);
    }
  }
  return text;
}

std::string cell_of(const boost::json::value& value) {
  if (value.is_string()) {
    return terminal_safe(value.get_string());
  }
  if (!value.is_array()) {
    return value.is_null() ? "-" : boost::json::serialize(value);
  }
  std::string cell;
  for (const auto& each : value.get_array()) {
    cell += (cell.empty() ? "" : ",") + cell_of(each);
  }
  return cell.empty() ? "-" : cell;
}

std::string milliseconds_of(duration span) {
  return fmt::format("{:.1f} ms", std::chrono::duration<double, std::milli>{span}.count());
}

std::string text_of(seqnum seq) {
  return std::to_string(raw(seq));
}

}  // namespace quipu
