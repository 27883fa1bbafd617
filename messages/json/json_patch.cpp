#include "messages/json/json_patch.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "messages/json/decimal.hpp"
#include "messages/limits.hpp"
#include "messages/spelling.hpp"

namespace quipu {
namespace {

using json_kind = exact_json::kind;
using verb = json_patch::verb;
using pointer_view = std::span<const std::string>;

constexpr auto verb_names = std::to_array<std::string_view>(
    {"add", "remove", "replace", "move", "copy", "test", "increment"});
/// Copies can double a document with each operation, and moves have to be measured.
constexpr std::size_t most_carried_bytes = 2 * limits::record_bytes;
/// Each operation can search or shift a whole object or array, and every replay pays for it again.
constexpr std::size_t most_passed_items = 10'000'000;

bool has_stray_tilde(std::string_view text) {
  for (auto at = text.find('~'); at != std::string_view::npos; at = text.find('~', at + 1)) {
    if (text.substr(at, 2) != "~0" && text.substr(at, 2) != "~1") {
      return true;
    }
  }
  return false;
}

result<json_patch::pointer> pointer_in(const exact_json& operation, std::string_view name) {
  const exact_json* given = operation.find(name);
  if (given == nullptr || !given->is(json_kind::string)) {
    return fail(error_code::invalid, fmt::format("'{}' must be a string, such as \"/a/0\"", name));
  }
  const std::string text = given->characters();
  if ((!text.empty() && text.front() != '/') || has_stray_tilde(text)) {
    return fail(error_code::invalid,
                in_quotes(text) + " is not a JSON Pointer: start with /, and write ~ as ~0");
  }
  json_patch::pointer steps;
  if (!text.empty()) {
    steps = absl::StrSplit(absl::string_view{text}.substr(1), '/');
  }
  for (std::string& each : steps) {
    if (each.find('~') != std::string::npos) {
      absl::StrReplaceAll({{"~1", "/"}, {"~0", "~"}}, &each);
    }
  }
  return steps;
}

result<verb> verb_in(const exact_json& operation) {
  const exact_json* given = operation.find("op");
  const bool is_text = given != nullptr && given->is(json_kind::string);
  const auto* found = std::ranges::find(verb_names, is_text ? given->characters() : "");
  if (found == verb_names.end()) {
    return fail(error_code::invalid,
                fmt::format("'op' must be one of {}", fmt::join(verb_names, ", ")));
  }
  return static_cast<verb>(found - verb_names.begin());
}

result<> read_operand(json_patch::operation& to, exact_json& given) {
  if (to.op == verb::move || to.op == verb::copy) {
    return pointer_in(given, "from").map([&](json_patch::pointer from) {
      to.from = std::move(from);
    });
  }
  if (to.op == verb::remove) {
    return {};
  }
  exact_json* value = given.find("value");
  if (value == nullptr || (to.op == verb::increment && !value->is(json_kind::number))) {
    return fail(error_code::invalid,
                value == nullptr ? "'value' is missing" : "'value' must be a number");
  }
  to.value = std::move(*value);
  return {};
}

result<> read_operation(json_patch::operation& to, exact_json& given) {
  const auto op = verb_in(given);
  auto path = pointer_in(given, "path");
  if (!op || !path) {
    return fail(op ? path.error() : op.error());
  }
  to = {.op = *op, .path = std::move(*path)};
  return read_operand(to, given);
}

error in_operation(std::size_t index, const error& why) {
  return {why.code, fmt::format("operation {} of the patch: {}", index + 1, why.message)};
}

tl::unexpected<error> refuse_at(pointer_view path, std::string_view problem,
                                error_code code = error_code::refused) {
  std::string spelled;
  for (const std::string& each : path) {
    spelled.append("/").append(absl::StrReplaceAll(each, {{"~", "~0"}, {"/", "~1"}}));
  }
  return fail(code, fmt::format("{} {}", in_quotes(spelled), problem));
}

/// Beyond any array if the step is not an index.
std::size_t index_from(std::string_view step) {
  std::size_t index = 0;
  const auto [end, why] = std::from_chars(step.begin(), step.end(), index);
  const bool is_index = why == std::errc{} && end == step.end() && (step == "0" || step[0] != '0');
  return is_index ? index : std::string_view::npos;
}

class patch_editor {
public:
  explicit patch_editor(exact_json& document) : document_{document} {}

  result<> apply(const json_patch::operation& asked) {
    if (passed_items_ > most_passed_items) {
      return fail(error_code::too_large,
                  fmt::format("those before it pass over more than {} members and elements: use "
                              "fewer operations, or put the whole document",
                              most_passed_items));
    }
    const auto add_there = [&](exact_json value) { return add(asked.path, std::move(value)); };
    switch (asked.op) {
    case verb::add:
      return add_there(asked.value);
    case verb::remove:
      return take(asked.path).map([](const exact_json&) {});
    case verb::replace:
      return replace(asked.path, asked.value);
    case verb::move:
      return asked.from == asked.path ? existing(asked.from).map([](exact_json*) {})
                                      : move(asked.from, asked.path);
    case verb::copy:
      return existing(asked.from).and_then([&](exact_json* found) { return add_there(*found); });
    case verb::test:
      return test(asked.path, asked.value);
    default:
      return increment(asked.path, asked.value);
    }
  }

private:
  exact_json* find(pointer_view path) {
    exact_json* reached = &document_;
    for (auto step = path.begin(); step != path.end() && reached != nullptr; ++step) {
      if (reached->is(json_kind::array)) {
        const std::size_t index = index_from(*step);
        reached = index < reached->items().size() ? &reached->items()[index] : nullptr;
      } else {
        passed_items_ += reached->items().size();
        reached = reached->find(*step);
      }
    }
    return reached;
  }

  exact_json* parent_of(pointer_view path) { return find(path.first(path.size() - 1)); }

  result<exact_json*> existing(pointer_view path) {
    exact_json* found = find(path);
    return found != nullptr ? result<exact_json*>{found} : refuse_at(path, "does not exist");
  }

  result<> admit(pointer_view path, const exact_json& value) {
    carried_bytes_ += value.bytes();
    if (carried_bytes_ > most_carried_bytes) {
      return refuse_at(path, "gets more than one patch may copy or move", error_code::too_large);
    }
    if (path.size() + value.depth() > json_depth) {
      return refuse_at(path, fmt::format("would nest deeper than {}", json_depth));
    }
    return {};
  }

  result<> replace(pointer_view path, const exact_json& value) {
    return admit(path, value).and_then([&] { return existing(path); }).map([&](exact_json* old) {
      old->assign(value);
    });
  }

  result<> add(pointer_view path, exact_json value) {
    if (auto admitted = admit(path, value); !admitted) {
      return admitted;
    }
    exact_json* parent = path.empty() ? &document_ : parent_of(path);
    if (!path.empty() && parent != nullptr && parent->is(json_kind::array)) {
      return insert(parent->items(), path, std::move(value));
    }
    if (exact_json* old = find(path)) {
      old->assign(std::move(value));
    } else if (parent != nullptr && parent->is(json_kind::object)) {
      parent->add_member(json_string(path.back()), std::move(value));
    } else {
      return refuse_at(path, "is not in an object or an array: add that first");
    }
    return {};
  }

  result<> insert(std::vector<exact_json>& items, pointer_view path, exact_json value) {
    const std::size_t index = path.back() == "-" ? items.size() : index_from(path.back());
    if (index > items.size()) {
      return refuse_at(path, fmt::format("must end in an index up to {}, or in -", items.size()));
    }
    passed_items_ += items.size() - index;
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), std::move(value));
    return {};
  }

  result<exact_json> take(pointer_view path) {
    if (path.empty()) {
      return refuse_at(path, "is the whole document: delete the object instead");
    }
    return existing(path).map([&](exact_json* found) {
      std::vector<exact_json>& items = parent_of(path)->items();
      exact_json taken = std::move(*found);
      passed_items_ += items.size() - (found - items.data());
      items.erase(items.begin() + (found - items.data()));
      return taken;
    });
  }

  result<> move(pointer_view from, pointer_view path) {
    if (from.size() < path.size() && std::ranges::equal(from, path.first(from.size()))) {
      return refuse_at(from, "cannot move into itself");
    }
    return take(from).and_then([&](exact_json taken) { return add(path, std::move(taken)); });
  }

  result<> test(pointer_view path, const exact_json& expected) {
    const exact_json* found = find(path);
    if (found == nullptr || !found->equals(expected)) {
      return refuse_at(path, "does not have the value tested for", error_code::condition_failed);
    }
    return {};
  }

  result<> increment(pointer_view path, const exact_json& amount) {
    exact_json* found = find(path);
    if (found == nullptr) {
      const exact_json* parent = parent_of(path);
      const bool is_member = parent != nullptr && parent->is(json_kind::object);
      return is_member ? add(path, amount) : refuse_at(path, "does not exist");
    }
    if (!found->is(json_kind::number)) {
      return refuse_at(path, "is not a number");
    }
    return sum_of_numbers(found->token(), amount.token()).map([&](const std::string& sum) {
      found->assign(exact_json{sum});
    });
  }

  exact_json& document_;
  std::size_t carried_bytes_ = 0;
  std::size_t passed_items_ = 0;
};

}  // namespace

result<json_patch> json_patch::parse(std::string_view text) {
  auto given = exact_json::parse(text, json_depth + 2);
  if (!given) {
    return fail(std::move(given.error()));
  }
  if (!given->is(json_kind::array) || given->items().size() > most_operations) {
    return fail(error_code::invalid,
                fmt::format("a JSON Patch is an array of up to {} operations", most_operations));
  }
  json_patch patch;
  patch.operations_.resize(given->items().size());
  for (std::size_t index = 0; index < given->items().size(); ++index) {
    if (const auto read = read_operation(patch.operations_[index], given->items()[index]); !read) {
      return fail(in_operation(index, read.error()));
    }
  }
  return patch;
}

result<exact_json> json_patch::applied_to(exact_json document) const {
  patch_editor editor{document};
  for (std::size_t index = 0; index < operations_.size(); ++index) {
    if (const auto applied = editor.apply(operations_[index]); !applied) {
      return fail(in_operation(index, applied.error()));
    }
  }
  return document;
}

}  // namespace quipu
