// A word count in three chained phases: split, count and merge.
//
//   example_analysis URL JOB [FILE]
//
// The phases follow each other in one book of the parent color. The tasks of a phase run in
// parallel and need no order among themselves, so each writes in a child color of its own, whose
// sequencer the others never wait for. A task's output and the news that it is there go out as one
// multi-color append, so neither can exist for long without the other.
//
// The log is the job's only memory. Kill it at any point and run it again: it skips the phases
// that are over, and idempotency keys, which last a day, make each step of the others happen once.

#include <cctype>
#include <cstdio>
#include <fstream>
#include <future>
#include <map>
#include <random>
#include <sstream>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "clients/cpp/context.hpp"

namespace {

using namespace quipu;

constexpr std::size_t tasks = 3;
constexpr std::size_t chunk_bytes = 32'000;
constexpr const char* parent_color = "analysis";

using tally = std::map<std::string, std::uint64_t>;

template <class T>
T must(result<T> outcome) {
  if (!outcome) {
    throw std::runtime_error{outcome.error().message};
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*outcome);
  }
}

std::string child_color(std::size_t task) {
  return fmt::format("{}-{}", parent_color, task + 1);
}

bool is_letter(char each) {
  return std::isalpha(static_cast<unsigned char>(each)) != 0;
}

tally count_words(std::string text) {
  for (char& each : text) {
    each = is_letter(each) ? static_cast<char>(std::tolower(each)) : ' ';
  }
  tally counts;
  std::istringstream words{text};
  for (std::string word; words >> word;) {
    ++counts[word];
  }
  return counts;
}

/// Pieces that end between words.
std::vector<std::string> chunks_of(std::string_view text) {
  std::vector<std::string> chunks;
  while (!text.empty()) {
    const auto least = text.begin() + std::min(chunk_bytes, text.size());
    chunks.emplace_back(text.begin(), std::find_if_not(least, text.end(), is_letter));
    text.remove_prefix(chunks.back().size());
  }
  return chunks;
}

std::string lines_of(const tally& counts) {
  std::string lines;
  for (const auto& [word, count] : counts) {
    lines += fmt::format("{} {}\n", word, count);
  }
  return lines;
}

void add_lines(tally& counts, const std::string& lines) {
  std::istringstream input{lines};
  std::string word;
  for (std::uint64_t count = 0; input >> word >> count;) {
    counts[word] += count;
  }
}

/// One job's books, as one function sees them.
class job {
public:
  job(std::string name, context log) : name_{std::move(name)}, log_{std::move(log)} {}

  /// Runs a phase unless the parent's book says that it is over, and then has it say so.
  template <class Work>
  void phase(const std::string& phase_name, Work work) {
    if (!read(parent(), "phase:" + phase_name).empty()) {
      fmt::print("{}: done before\n", phase_name);
      return;
    }
    work();
    write("phase:" + phase_name, {{parent(), {"phase:" + phase_name, "phases"}, phase_name}});
    fmt::print("{}: done\n", phase_name);
  }

  /// Deals the chunks out to the children.
  void split(const std::vector<std::string>& chunks) {
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
      write(fmt::format("deal:{}", chunk), {{parent(), {"dealt"}, std::to_string(chunk)},
                                            {child(chunk % tasks), {"input"}, chunks[chunk]}});
    }
  }

  /// Each task inherits this function's position, and hands its own back.
  void count() {
    std::vector<std::future<context>> running;
    running.reserve(tasks);
    for (std::size_t task = 0; task < tasks; ++task) {
      running.push_back(
          std::async(std::launch::async, &job::count_share, job{name_, log_.child()}, task));
    }
    for (auto& each : running) {
      must(log_.join(each.get()));
    }
  }

  void merge() {
    tally total;
    for (std::size_t task = 0; task < tasks; ++task) {
      for (const record& each : read(child(task), "counts")) {
        add_lines(total, each.data);
      }
    }
    // A record for each initial letter keeps a large vocabulary within the limit on one record.
    std::map<char, tally> by_initial;
    for (const auto& entry : total) {
      by_initial[entry.first.front()].insert(entry);
    }
    for (const auto& [initial, counts] : by_initial) {
      write(fmt::format("total:{}", initial), {{parent(), {"total"}, lines_of(counts)}});
    }
  }

  tally total() {
    tally counts;
    for (const record& each : read(parent(), "total")) {
      add_lines(counts, each.data);
    }
    return counts;
  }

  std::size_t chunks_counted() { return read(parent(), "counted").size(); }

private:
  std::string parent() const { return fmt::format("{}@{}", name_, parent_color); }
  std::string child(std::size_t task) const {
    return fmt::format("{}@{}", name_, child_color(task));
  }

  context count_share(std::size_t task) {
    for (const record& input : read(child(task), "input")) {
      const std::string which = fmt::format("{}:{}", task, raw(input.seq));
      write("count:" + which, {{child(task), {"counts"}, lines_of(count_words(input.data))},
                               {parent(), {"counted"}, which}});
    }
    return log_;
  }

  void write(const std::string& step, std::vector<new_record> records) {
    must(log_.append({.action = std::move(records), .idempotency_key = name_ + "/" + step}));
  }

  /// At the latest level, since an earlier run's position died with it.
  std::vector<record> read(const std::string& book, const std::string& tag) {
    std::vector<record> all;
    for (query next{book, tag};;) {
      page found = must(log_.read(next, latest{}));
      if (found.records.empty()) {
        return all;
      }
      std::ranges::move(found.records, std::back_inserter(all));
      next.from = found.next;
    }
  }

  std::string name_;
  context log_;
};

/// The parent is at the root of the tree, and each child at the leaf of a node's zone.
void add_colors(client& cluster) {
  const auto add = [&](const boost::json::object& color) {
    must(cluster.command("add_color", boost::json::serialize(color)));
  };
  const auto nodes = boost::json::parse(must(cluster.command("status"))).at("nodes").as_array();
  add({{"name", parent_color}, {"order", "tree"}, {"owner", "root"}});
  for (std::size_t task = 0; task < tasks; ++task) {
    const std::string zone{nodes[task % nodes.size()].at("zone").as_string()};
    add({{"name", child_color(task)}, {"order", "tree"}, {"owner", "leaf-" + zone}});
  }
}

std::string generated_text() {
  constexpr std::array words{"knot", "cord", "color", "order", "root",
                             "leaf", "log",  "book",  "tag"};
  std::minstd_rand dice{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a rerun needs the same text.
  std::string text;
  while (text.size() < 12 * chunk_bytes) {
    text += fmt::format("{} ", words.at(std::min(dice() % words.size(), dice() % words.size())));
  }
  return text;
}

std::string text_in(const char* path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) {
    throw std::runtime_error{fmt::format("cannot read {}", path)};
  }
  return {std::istreambuf_iterator<char>{file}, {}};
}

void report(const tally& counts) {
  std::multimap<std::uint64_t, std::string, std::greater<>> ranked;
  std::uint64_t words = 0;
  for (const auto& [word, count] : counts) {
    ranked.emplace(count, word);
    words += count;
  }
  fmt::print("{} words, {} different, as a plain count confirms\n", words, counts.size());
  for (auto [each, left] = std::pair{ranked.begin(), 5}; each != ranked.end() && left-- > 0;
       ++each) {
    fmt::print("{:>8} {}\n", each->first, each->second);
  }
}

void run(const char* url, const char* name, const std::string& text) {
  client cluster = must(client::connect(url));
  add_colors(cluster);
  const auto chunks = chunks_of(text);
  job counting{name, context{cluster}};
  counting.phase("split", [&] { counting.split(chunks); });
  counting.phase("count", [&] { counting.count(); });
  counting.phase("merge", [&] { counting.merge(); });

  const tally total = counting.total();
  if (total != count_words(text) || counting.chunks_counted() != chunks.size()) {
    throw std::runtime_error{"the job's result is not this text's: give each text its own JOB"};
  }
  report(total);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    fmt::print(stderr, "usage: example_analysis URL JOB [FILE]\n");
    return 2;
  }
  run(argv[1], argv[2], argc == 4 ? text_in(argv[3]) : generated_text());
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "example_analysis: %s\n", failure.what());
  return 1;
}
