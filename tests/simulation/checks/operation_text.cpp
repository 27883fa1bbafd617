#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {
namespace {

std::string label_of(std::string_view data) {
  return std::string{data.substr(0, std::min<std::size_t>(data.find('>'), 15) + 1)};
}

std::string phrase(const consistency& level) {
  return std::array{"latest", "ticket", "stale"}.at(level.index());
}

std::string phrase(const std::vector<new_record>& records) {
  std::string text = "append";
  for (const new_record& each : records) {
    text += fmt::format(" {}[{}]{}", each.book, fmt::join(each.tags, ","), label_of(each.data));
  }
  return text;
}

std::string phrase(const trim& asked) {
  return fmt::format("trim {}[{}] before {}", asked.book, asked.tag, text_of(asked.before));
}

std::string phrase(const std::vector<trim>& asked) {
  return fmt::format("trim {} streams", asked.size());
}

std::string phrase(const book_deletion& asked) {
  return "delete " + asked.book;
}

std::string phrase(const retention& asked) {
  return fmt::format("retain {} for {}us, {} bytes", asked.book, asked.max_age.count(),
                     asked.max_bytes);
}

std::string phrase(const entry& asked) {
  std::string text = std::visit([](const auto& action) { return phrase(action); }, asked.action);
  for (const guard& each : asked.guards) {
    text += fmt::format(" if {}[{}] is at {}", each.book, each.tag, text_of(each.last));
  }
  text += asked.deadline ? " with a deadline" : "";
  return text + (asked.idempotency_key.empty() ? "" : " with key " + asked.idempotency_key);
}

std::string phrase(const query& asked) {
  return fmt::format("read {}[{}] {} {}..{}{}, limit {}, wait {}us", asked.book, asked.tag,
                     phrase(asked.consistency), asked.from ? text_of(*asked.from) : "",
                     asked.to ? text_of(*asked.to) : "", asked.reverse ? " in reverse" : "",
                     asked.limit, asked.wait.count());
}

std::string phrase(const aux_request& asked) {
  return fmt::format("{} aux of {} {} {}", asked.value ? "set" : "get", asked.book,
                     text_of(asked.seq), phrase(asked.consistency));
}

std::string phrase(const book_query& asked) {
  return fmt::format("list after '{}' {}, limit {}", asked.after, phrase(asked.consistency),
                     asked.limit);
}

std::string phrase(std::monostate) {
  return "?";
}

std::string phrase(const error& why) {
  return fmt::format("{} ({})", name_of(why.code), why.message);
}

std::string phrase(const receipt& given) {
  return text_of(given.seq);
}

std::string phrase(const page& given) {
  std::string text;
  for (const record& each : given.records) {
    text += text_of(each.seq) + label_of(each.data) + " ";
  }
  return text + "next " + (given.next ? text_of(*given.next) : "none");
}

std::string phrase(const aux_value& given) {
  return "'" + given.data + "'";
}

std::string phrase(const book_list& given) {
  std::string text;
  for (const book_info& each : given.books) {
    text += each.name + "@" + text_of(each.last) + " ";
  }
  return text + (given.more ? "and more" : "only");
}

}  // namespace

std::string text_of(seqnum seq) {
  return fmt::format("{}.{}", raw(term_of(seq)), static_cast<std::uint32_t>(raw(seq)));
}

std::string text_of(const operation& done) {
  const auto any = [](const auto& part) { return phrase(part); };
  const std::string positions =
      fmt::format(" (floor {}, position {})", text_of(done.floor), text_of(done.position));
  return fmt::format("{} #{} {} -> {}{}", done.by->name, done.number, std::visit(any, done.request),
                     std::visit(any, done.reply), done.answered() ? positions : "");
}

}  // namespace quipu::simulation
