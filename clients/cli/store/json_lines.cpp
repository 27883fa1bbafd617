#include <fstream>
#include <iostream>

#include <fmt/format.h>

#include "clients/cli/console.hpp"
#include "clients/cli/store/actions.hpp"
#include "clients/cpp/store/transactions.hpp"
#include "messages/steady_clock.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/json_forms.hpp"

namespace quipu::stores::cli {
namespace {

/// Room for a key that is all escapes, around the largest document.
constexpr std::size_t most_line_bytes = document_bytes + 64_KiB;
constexpr std::size_t batch_bytes = 1_MiB;

/// Tells how far a long job has come, about once a second.
class progress {
public:
  explicit progress(const char* verb) : verb_{verb} {}

  void add(std::uint64_t objects) {
    count_ += objects;
    if (const instant now = steady_now(); now - told_at_ >= std::chrono::seconds{1}) {
      told_at_ = now;
      note(fmt::format("{} so far...", sentence()));
    }
  }

  std::uint64_t count() const { return count_; }
  std::string sentence() const {
    return fmt::format("{} {} object{}", verb_, count_, count_ == 1 ? "" : "s");
  }

private:
  const char* verb_;
  std::uint64_t count_ = 0;
  instant told_at_ = steady_now();
};

bool is_blank(std::string_view line) {
  line.remove_prefix(line.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  return line.find_first_not_of(" \t\r") == std::string_view::npos;
}

/// Puts the objects in order, many to an entry, and stops at the first line that is wrong.
class importer {
public:
  importer(const invocation& run, book_name target)
      : writer_{run.cluster}, target_{std::move(target)} {}

  result<> load(std::istream& input) {
    std::vector<char> space(most_line_bytes);
    while (!input.eof()) {
      ++line_;
      input.getline(space.data(), std::ssize(space));
      const std::string_view line{
          space.data(), static_cast<std::size_t>(input.gcount()) - (input.good() ? 1 : 0)};
      if (const auto added = check_read(input).and_then([&] { return add(line); }); !added) {
        return send().and_then([&]() -> result<> { return blame(line_, added.error()); });
      }
      if (batch_.size() == most_objects || bytes_ >= batch_bytes) {
        if (auto sent = send(); !sent) {
          return sent;
        }
      }
    }
    return send();
  }

  const progress& done() const { return done_; }

private:
  static result<> check_read(const std::istream& input) {
    if (input.bad()) {
      return fail(error_code::io_failed, "cannot read the input");
    }
    if (input.fail() && !input.eof()) {
      return fail(error_code::too_large,
                  fmt::format("a document is over the limit of {} bytes", document_bytes));
    }
    return {};
  }

  result<> add(std::string_view line) {
    if (is_blank(line)) {
      return {};
    }
    return parse_object(line).and_then([&](object read) {
      write_request put{
          target_.book, std::move(read.key), {change_kind::put, std::move(read.value)}};
      return check(put).map([&] {
        first_line_ = batch_.empty() ? line_ : first_line_;
        bytes_ += line.size();
        batch_.emplace_back(std::move(put));
      });
    });
  }

  result<> send() {
    const std::size_t count = batch_.size();
    bytes_ = 0;
    if (const auto sent = writer_.run(script{std::exchange(batch_, {})}, target_.color); !sent) {
      return blame(first_line_, sent.error());
    }
    done_.add(count);
    return {};
  }

  tl::unexpected<error> blame(std::uint64_t line, const error& why) const {
    return fail(why.code,
                fmt::format("line {}: {}. {} before it.", line, why.message, done_.sentence()));
  }

  transactor writer_;
  book_name target_;
  progress done_{"Imported"};
  std::vector<step> batch_;
  std::size_t bytes_ = 0;
  std::uint64_t line_ = 0;
  std::uint64_t first_line_ = 1;
};

}  // namespace

result<> import_objects(const invocation& run, const options& given) {
  std::ifstream file;
  if (given.file && given.file != "-") {
    file.open(*given.file, std::ios::binary);
    if (!file) {
      return fail(error_code::io_failed, fmt::format("cannot open {}: {}", in_quotes(*given.file),
                                                     std::generic_category().message(errno)));
    }
  }
  return parse_book(given.store, "store").and_then([&](book_name target) {
    importer lines{run, std::move(target)};
    return lines.load(file.is_open() ? file : std::cin).map([&] {
      run.json ? print_json({{"imported", lines.done().count()}})
               : note(lines.done().sentence() + ".");
    });
  });
}

result<> export_objects(const invocation& run, const options& given) {
  progress done{"Exported"};
  const auto write_line = [&](const object& each) {
    print_line(object_json(each));
    done.add(1);
    return done.count() % most_objects == 0 ? flush_output() : result<>{};
  };
  return for_each_object(run, given, true, write_line).and_then(flush_output).map([&] {
    note(done.sentence() + ".");
  });
}

}  // namespace quipu::stores::cli
