#include "messages/json/exact_json.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "messages/json/decimal.hpp"

namespace quipu {
namespace {

bool has_escapes(std::string_view spelled) {
  return spelled.find('\\') != std::string_view::npos;
}

std::string_view between_quotes(std::string_view spelled) {
  return spelled.substr(1, spelled.size() - 2);
}

std::string characters_of(std::string_view spelled) {
  return has_escapes(spelled) ? std::string{boost::json::parse(spelled).as_string()}
                              : std::string{between_quotes(spelled)};
}

auto sorted_members(const exact_json& object) {
  std::vector<std::pair<std::string, const exact_json*>> members;
  members.reserve(object.items().size());
  for (const exact_json& each : object.items()) {
    members.emplace_back(each.name(), &each);
  }
  std::ranges::sort(members);
  return members;
}

bool have_equal_members(const exact_json& one, const exact_json& other) {
  return one.items().size() == other.items().size() &&
         std::ranges::equal(
             sorted_members(one), sorted_members(other), [](const auto& left, const auto& right) {
               return left.first == right.first && left.second->equals(*right.second);
             });
}

}  // namespace

std::string on_one_line(std::string json) {
  std::ranges::replace_if(
      json, [](char each) { return each == '\n' || each == '\r'; }, ' ');
  return json;
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view{text});
}

auto exact_json::type() const -> kind {
  switch (token_.front()) {
  case '{':
    return kind::object;
  case '[':
    return kind::array;
  case '"':
    return kind::string;
  case 'n':
    return kind::null;
  case 't':
  case 'f':
    return kind::boolean;
  default:
    return kind::number;
  }
}

std::string exact_json::characters() const {
  return characters_of(token_);
}

std::string exact_json::name() const {
  return characters_of(spelled_name_);
}

// An escape is longer than what it stands for, so most names are told apart by their size.
bool exact_json::is_named(std::string_view name) const {
  const std::string_view spelled = between_quotes(spelled_name_);
  return spelled.size() >= name.size() &&
         (has_escapes(spelled) ? this->name() == name : spelled == name);
}

const exact_json* exact_json::find(std::string_view name) const {
  if (!is(kind::object)) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(items_, [&](auto& each) { return each.is_named(name); });
  return found == items_.end() ? nullptr : &*found;
}

exact_json* exact_json::find(std::string_view name) {
  const exact_json* found = std::as_const(*this).find(name);
  return found == nullptr ? nullptr : &items_[found - items_.data()];
}

exact_json& exact_json::add_member(std::string spelled_name, exact_json value) {
  value.spelled_name_ = std::move(spelled_name);
  return items_.emplace_back(std::move(value));
}

void exact_json::assign(exact_json value) {
  token_ = std::move(value.token_);
  items_ = std::move(value.items_);
}

std::string exact_json::text() const {
  std::string written;
  written.reserve(bytes());
  write(written);
  return written;
}

void exact_json::write(std::string& to) const {
  to += token_;
  const bool is_object = is(kind::object);
  for (const exact_json& each : items_) {
    if (&each != items_.data()) {
      to += ',';
    }
    if (is_object) {
      to.append(each.spelled_name_) += ':';
    }
    each.write(to);
  }
  if (is_object || is(kind::array)) {
    to += is_object ? '}' : ']';
  }
}

std::size_t exact_json::bytes() const {
  const bool is_object = is(kind::object);
  if (!is_object && !is(kind::array)) {
    return token_.size();
  }
  std::size_t total = items_.empty() ? 2 : 1;
  for (const exact_json& each : items_) {
    total += each.bytes() + 1 + (is_object ? each.spelled_name_.size() + 1 : 0);
  }
  return total;
}

std::size_t exact_json::depth() const {
  std::size_t deepest = 0;
  for (const exact_json& each : items_) {
    deepest = std::max(deepest, each.depth());
  }
  return is(kind::object) || is(kind::array) ? deepest + 1 : 0;
}

bool exact_json::equals(const exact_json& other) const {
  if (type() != other.type()) {
    return false;
  }
  switch (type()) {
  case kind::number:
    return are_equal_numbers(token_, other.token_);
  case kind::string:
    return characters() == other.characters();
  case kind::array:
    return std::ranges::equal(items_, other.items_, &exact_json::equals);
  case kind::object:
    return have_equal_members(*this, other);
  default:
    return token_ == other.token_;
  }
}

}  // namespace quipu
