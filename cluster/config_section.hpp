#pragma once

#include <map>
#include <optional>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "messages/spelling.hpp"

namespace quipu::config_reading {

/// Of nodes, and of anything in a color.
inline constexpr std::uint32_t max_count = 64;

/// The first thing found wrong. Reading goes on with defaults, so no step checks the one before.
struct verdict {
  std::string file_name;
  std::optional<error> fault;

  void refuse(toml::source_index line, std::string_view why) {
    if (!fault) {
      fault = error{error_code::invalid, file_name.empty()
                                             ? std::string{why}
                                             : fmt::format("{}:{}: {}", file_name, line, why)};
    }
  }
};

/// One table of the file, which may be absent. `path` is its key and a dot, as in `color.main.`.
class section {
public:
  section(const toml::table* table, std::string path, verdict& outcome)
      : table_{table}, path_{std::move(path)}, outcome_{outcome} {}

  const toml::node* find(std::string_view key) const {
    return table_ == nullptr ? nullptr : table_->get(key);
  }

  template <class... Arguments>
  void require(bool holds, std::string_view key, fmt::format_string<Arguments...> why,
               Arguments&&... arguments) const {
    if (!holds) {
      const toml::node* place = find(key) == nullptr ? table_ : find(key);
      outcome_.refuse(place == nullptr ? 1 : std::max(place->source().begin.line, 1U),
                      fmt::format("{}{}: {}", path_, spelt(key),
                                  fmt::format(why, std::forward<Arguments>(arguments)...)));
    }
  }

  template <class T>
  void require(const result<T>& checked, std::string_view key) const {
    require(checked.has_value(), key, "{}", checked ? "" : checked.error().message);
  }

  /// In the file's order.
  std::vector<std::string> keys() const {
    std::multimap<toml::source_position, std::string> placed;
    if (table_ != nullptr) {
      for (const auto& [key, value] : *table_) {
        placed.emplace(key.source().begin, key.str());
      }
    }
    std::vector<std::string> keys;
    for (auto& [position, key] : placed) {
      keys.push_back(std::move(key));
    }
    return keys;
  }

  void allow(std::initializer_list<std::string_view> known) const {
    for (const std::string& key : keys()) {
      require(std::ranges::count(known, key) > 0, key, "unknown key; remove it, or use one of {}",
              fmt::join(known, ", "));
    }
  }

  section table(std::string_view key) const {
    const toml::node* found = find(key);
    require(found == nullptr || found->is_table(), key, "must be a table; write [{}{}]", path_,
            spelt(key));
    return {found == nullptr ? nullptr : found->as_table(), path_ + spelt(key) + ".", outcome_};
  }

  std::optional<std::string> text(std::string_view key, std::string_view example) const {
    const toml::node* found = find(key);
    require(found == nullptr || found->is_string(), key, "must be a string, such as \"{}\"",
            example);
    return found == nullptr ? std::nullopt : found->value_exact<std::string>();
  }

  std::string required_text(std::string_view key, std::string_view example) const {
    require(find(key) != nullptr, key, "is missing; add a line such as {} = \"{}\"", key, example);
    return text(key, example).value_or("");
  }

  std::vector<std::string> texts(std::string_view key, std::string_view example) const {
    std::vector<std::string> listed;
    const toml::array* found = find(key) == nullptr ? nullptr : find(key)->as_array();
    const bool is_sound =
        find(key) == nullptr ||
        (found != nullptr && (found->empty() || found->is_homogeneous<std::string>()));
    require(is_sound, key, "must be a list of strings, such as [\"{}\"]", example);
    for (std::size_t index = 0; is_sound && found != nullptr && index < found->size(); ++index) {
      listed.push_back(found->at(index).as_string()->get());
    }
    return listed;
  }

  std::uint32_t count(std::string_view key, std::uint32_t otherwise) const {
    if (find(key) == nullptr) {
      return otherwise;
    }
    const std::int64_t count = find(key)->value_exact<std::int64_t>().value_or(0);
    require(count >= 1 && count <= max_count, key, "must be a whole number from 1 to {}",
            max_count);
    return count;
  }

private:
  static std::string spelt(std::string_view key) {
    return check_name("key", key) ? std::string{key} : in_quotes(key);
  }

  const toml::table* table_;
  std::string path_;
  verdict& outcome_;
};

}  // namespace quipu::config_reading
