#include "messages/store/records.hpp"

#include <xxhash.h>

#include "messages/library.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/framing.hpp"

namespace quipu::stores {
namespace {

constexpr char view_letter = 'v';
constexpr char charter_letter = 'c';

/// Ranges share this many tags, so that each can keep its last record for ever.
constexpr std::uint64_t range_tags = 1024;

entry under_charter(new_record added, seqnum charter) {
  entry guarded{.guards = {{added.book, std::string{charter_tag}, charter}}};
  std::get<std::vector<new_record>>(guarded.action).push_back(std::move(added));
  return guarded;
}

}  // namespace

std::string book_of(std::string_view store) {
  return library_book(library::store, store);
}

std::string object_tag(std::string_view key) {
  return std::string{"k"}.append(key);
}

std::optional<std::string_view> key_in(std::string_view tag) {
  return tag.starts_with('k') ? std::optional{tag.substr(1)} : std::nullopt;
}

std::string range_tag(std::string_view prefix) {
  const std::size_t end = prefix.find_first_of("/:");
  return end == std::string_view::npos
             ? ""
             : "r" + std::to_string(XXH3_64bits(prefix.data(), end) % range_tags);
}

new_record change_record(std::string_view store, std::string_view key, const change& made) {
  new_record added{book_of(store), {}, prefixed(raw(made.kind), made.json, made.creates)};
  added.tags.push_back(object_tag(key));
  if (std::string range = range_tag(key); !range.empty()) {
    added.tags.push_back(std::move(range));
  }
  return added;
}

std::optional<change> change_in(std::string_view data) {
  const change_kind kind{letter_of(data)};
  if (kind != change_kind::put && kind != change_kind::remove && !is_patch(kind)) {
    return std::nullopt;
  }
  return change{kind, std::string{data.substr(prefix_bytes)}, data[2] != 0};
}

bool is_removal(const new_record& added) {
  return change_kind{letter_of(added.data)} == change_kind::remove &&
         added.book.starts_with(book_of(""));
}

std::string view_data(const view& state) {
  draft<schema::View> stored{state.bytes()};
  stored->setAsOf(raw(state.through));
  stored->setChanged(raw(state.changed));
  stored->setTime(raw(state.time));
  stored->setPatches(state.patches);
  stored->setSaved(state.saved);
  if (state.value) {
    stored->setValue(as_data(*state.value));
  }
  return prefixed(view_letter, stored.done().bytes().view());
}

std::optional<view> view_in(std::string_view data) {
  return decoded<schema::View>(data, view_letter, [](auto stored) -> std::optional<view> {
    const std::string_view value = view_of(stored.getValue());
    if (!value.empty() && check_document(value) != value) {
      return std::nullopt;
    }
    return view{.through = seqnum{stored.getAsOf()},
                .changed = seqnum{stored.getChanged()},
                .time = log_time_at(stored.getTime()),
                .patches = stored.getPatches(),
                .saved = std::min(stored.getSaved(), stored.getPatches()),
                .value = value.empty() ? nullptr : std::make_shared<const std::string>(value)};
  });
}

std::optional<view> snapshot_in(const record& stored) {
  auto state = view_in(stored.data);
  if (!state || state->through >= stored.seq || state->changed > state->through) {
    return std::nullopt;
  }
  state->saved = state->patches;
  return state;
}

entry snapshot_entry(std::string_view store, std::string_view key, const view& state,
                     const store_info& known) {
  return under_charter({book_of(store), {object_tag(key)}, view_data(state)}, known.seq);
}

void write(schema::Charter::Builder to, const store_info& from) {
  to.setHistory(from.settings.history.count());
  to.setViews(raw(from.settings.views));
  to.setSnapshotEvery(from.settings.snapshot_every);
  to.setHorizon(raw(from.horizon));
  to.setHorizonTime(raw(from.horizon_time));
}

store_info info_from(schema::Charter::Reader stored, seqnum seq) {
  return {
      {duration{stored.getHistory()}, view_policy{stored.getViews()}, stored.getSnapshotEvery()},
      seqnum{stored.getHorizon()},
      log_time_at(stored.getHorizonTime()),
      seq};
}

std::optional<store_info> charter_in(const record& stored) {
  return decoded<schema::Charter>(stored.data, charter_letter, [&](auto charter) {
    const store_info info = info_from(charter, stored.seq);
    const bool is_sound = check(info.settings) && info.horizon < stored.seq &&
                          charter.getNotBefore() <= raw(stored.time);
    return is_sound ? std::optional{info} : std::nullopt;
  });
}

entry charter_entry(std::string_view store, const store_info& wanted, log_time not_before) {
  draft<schema::Charter> charter;
  write(*charter, wanted);
  charter->setNotBefore(raw(not_before));
  entry changed = under_charter({book_of(store),
                                 {std::string{charter_tag}},
                                 prefixed(charter_letter, charter.done().bytes().view())},
                                wanted.seq);
  changed.frees_space = true;
  return changed;
}

object_page page_from(schema::Objects::Reader stored) {
  object_page page{.snapshot = seqnum{stored.getThrough()},
                   .tails = vector_of<seqnum>(stored.getTails())};
  page.objects = read_each(stored.getObjects(), [](auto each) {
    return object{std::string{view_of(each.getKey())}, seqnum{each.getVersion()},
                  log_time_at(each.getTime()), std::string{view_of(each.getValue())}};
  });
  if (stored.hasNext()) {
    page.next = view_of(stored.getNext());
  }
  return page;
}

}  // namespace quipu::stores
