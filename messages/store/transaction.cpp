#include "messages/store/transaction.hpp"

#include <set>

#include "messages/store/chaining.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/document.hpp"
#include "messages/store/operations.hpp"
#include "messages/store/outcomes.hpp"

namespace quipu::stores {

/// Leaves the entry a few for what is added after `prepare`.
constexpr std::size_t most_guards = limits::entry_guards - 24;

const error& conflict() {
  static const error changed{error_code::condition_failed,
                             "something that the transaction depends on has changed since its "
                             "snapshot: run it again"};
  return changed;
}

void commit(session& log, commit_parts parts, entry keyed, callback<receipt> done) {
  if (parts.records.empty()) {
    return done(receipt{.ticket = log.position()});
  }
  keyed.frees_space = std::ranges::all_of(parts.records, [](const new_record& each) {
    return is_removal(each) || each.book == outcomes_book;
  });
  keyed.action = std::move(parts.records);
  keyed.guards = std::move(parts.guards);
  keyed.key_needs_acceptance = !keyed.idempotency_key.empty();
  log.append(std::move(keyed), log.now(), [done = std::move(done)](result<receipt> outcome) {
    const bool lost = !outcome && outcome.error().code == error_code::condition_failed;
    done(lost ? fail(conflict()) : std::move(outcome));
  });
}

template <class Request>
void transaction::pin(Request& request) const {
  request.at = {.seq = options_.snapshot};
  request.consistency = options_.consistency;
}

void transaction::fetch(session& log, get_request request, callback<void> done) {
  if (request.keys.empty()) {
    return done({});
  }
  pin(request);
  auto keep = [self = shared_from_this(), store = request.store](object_page page, auto fetched) {
    self->options_.snapshot = page.snapshot;
    for (std::size_t index = 0; index < page.objects.size(); ++index) {
      name which{store, page.objects[index].key};
      self->read_.try_emplace(std::move(which),
                              reading{std::move(page.objects[index]), page.tails.at(index)});
    }
    fetched({});
  };
  stores::get(log, request, or_fail<object_page>(std::move(done), std::move(keep)));
}

object transaction::visible(const name& object_name) const {
  const auto own = written_.find(object_name);
  return own != written_.end() ? object{.key = object_name.second, .value = own->second}
                               : read_.at(object_name).found;
}

void transaction::get(session& log, get_request request, callback<object_page> done) {
  get_request unknown{request.store};
  std::ranges::copy_if(request.keys, std::back_inserter(unknown.keys), [&](const auto& key) {
    const name which{request.store, key};
    return !read_.contains(which) && !written_.contains(which);
  });
  auto answer = [self = shared_from_this(), &log, request = std::move(request)](auto got) {
    object_page page{.snapshot = self->snapshot().value_or(no_seqnum), .ticket = log.position()};
    for (const std::string& key : request.keys) {
      page.objects.push_back(self->visible({request.store, key}));
    }
    got(std::move(page));
  };
  fetch(log, std::move(unknown), or_fail<void>(std::move(done), std::move(answer)));
}

void transaction::list(session& log, list_request request, callback<object_page> done) {
  pin(request);
  auto answer = [self = shared_from_this(), request](object_page page, auto listed) {
    self->options_.snapshot = page.snapshot;
    if (self->options_.isolation == isolation::serializable) {
      self->listed_[{request.store, range_tag(request.prefix)}] = page.tails.at(0);
    }
    self->overlay(request, page);
    listed(std::move(page));
  };
  stores::list(log, request, or_fail<object_page>(std::move(done), std::move(answer)));
}

void transaction::overlay(const list_request& request, object_page& page) const {
  std::map<std::string, object> merged;
  for (object& each : std::exchange(page.objects, {})) {
    merged[each.key] = std::move(each);
  }
  for (auto own = written_.lower_bound({request.store, std::max(request.prefix, request.after)});
       own != written_.end(); ++own) {
    const auto& [store, key] = own->first;
    if (store != request.store || !key.starts_with(request.prefix) ||
        (page.next && key > page.next)) {
      break;
    }
    if (key != request.after) {
      merged[key] = {.key = key,
                     .value = request.values || own->second.empty() ? own->second : "null"};
    }
  }
  for (auto& [key, each] : merged) {
    if (each.exists() && page.objects.size() == request.limit) {
      page.next = page.objects.back().key;
    } else if (each.exists()) {
      page.objects.push_back(std::move(each));
    }
  }
}

void transaction::check(session& log, const std::string& store, const std::string& key,
                        condition expected, callback<object> done) {
  auto compare = [self = shared_from_this(), which = name{store, key},
                  expected = std::move(expected)](object_page page, auto checked) {
    if (const auto seen = self->read_.find(which); seen != self->read_.end()) {
      seen->second.checked = true;
    }
    checked(expected.check(page.objects[0]).map([&] { return std::move(page.objects[0]); }));
  };
  get(log, {store, {key}}, or_fail<object_page>(std::move(done), std::move(compare)));
}

void transaction::write(session& log, write_request request, callback<object> done) {
  if (auto checked = stores::check(request); !checked) {
    return done(fail(std::move(checked.error())));
  }
  if (!is_patch(request.change.kind) && !request.condition.is_set()) {
    return done(apply(std::move(request)));
  }
  const write_request subject{request.store, request.key, {}, std::move(request.condition)};
  auto change_it = [self = shared_from_this(), request = std::move(request)](const object&,
                                                                             auto changed) mutable {
    changed(self->apply(std::move(request)));
  };
  check(log, subject.store, subject.key, subject.condition,
        or_fail<object>(std::move(done), std::move(change_it)));
}

result<object> transaction::apply(write_request request) {
  const name which{request.store, request.key};
  if (is_patch(request.change.kind)) {
    object old = visible(which);
    document patched{old.exists() ? std::make_shared<const std::string>(std::move(old.value))
                                  : nullptr};
    if (auto applied = patched.apply(std::move(request.change), request.key); !applied) {
      return fail(std::move(applied.error()));
    }
    written_[which] = *patched.text();
  } else {
    written_[which] = std::move(request.change.json);
  }
  return visible(which);
}

std::size_t transaction::add(commit_parts parts) {
  const std::size_t earlier = parts_.records.size();
  parts_.add(std::move(parts));
  return earlier;
}

void transaction::prepare(session& log, callback<commit_parts> done) {
  auto finish = [self = shared_from_this()](auto prepared) { prepared(self->gather()); };
  auto bound_guards = [self = shared_from_this(), &log](callback<void> bounded) {
    const bool fit = self->guards().size() + self->parts_.guards.size() <= most_guards;
    fit ? bounded({}) : self->guard_whole_stores(log, std::move(bounded));
  };
  fetch_written(log, or_fail<void>(or_fail<void>(std::move(done), finish), bound_guards));
}

// Snapshot isolation guards what was written blind, too.
void transaction::fetch_written(session& log, callback<void> done) {
  std::vector<get_request> unknown;
  if (options_.isolation == isolation::snapshot && options_.snapshot) {
    for (const auto& [which, value] : written_) {
      if (unknown.empty() || unknown.back().store != which.first ||
          unknown.back().keys.size() == most_objects) {
        unknown.push_back({.store = which.first, .values = false});
      }
      if (!read_.contains(which)) {
        unknown.back().keys.push_back(which.second);
      }
    }
  }
  all_of(
      unknown.size(),
      [&](std::size_t index, auto fetched) { fetch(log, std::move(unknown[index]), fetched); },
      std::move(done));
}

std::vector<guard> transaction::guards() const {
  std::vector<guard> all;
  for (const auto& [range, tail] : listed_) {
    all.push_back({book_of(range.first), range.second, tail});
  }
  for (const auto& [which, seen] : read_) {
    const bool matters =
        options_.isolation == isolation::serializable || seen.checked || written_.contains(which);
    if (matters && !listed_.contains({which.first, ""})) {
      all.push_back({book_of(which.first), object_tag(which.second), seen.tail});
    }
  }
  return all;
}

void transaction::guard_whole_stores(session& log, callback<void> done) {
  std::set<std::string> names;
  for (const auto& [range, tail] : std::exchange(listed_, {})) {
    names.insert(range.first);
  }
  for (const auto& [which, seen] : read_) {
    names.insert(which.first);
  }
  auto store = names.begin();
  const auto guard_one = [&](std::size_t /*index*/, callback<void> guarded) {
    list_request whole{.store = *store++, .limit = 1, .values = false};
    pin(whole);
    auto keep = [self = shared_from_this(), which = name{whole.store, ""}](const object_page& page,
                                                                           auto kept) {
      self->listed_[which] = page.tails.at(0);
      kept({});
    };
    stores::list(log, whole, or_fail<object_page>(std::move(guarded), std::move(keep)));
  };
  all_of(names.size(), guard_one, std::move(done));
}

commit_parts transaction::gather() {
  parts_.add({.guards = guards()});
  for (auto& [which, value] : written_) {
    const change_kind kind = value.empty() ? change_kind::remove : change_kind::put;
    places_[which] = parts_.records.size();
    parts_.records.push_back(change_record(which.first, which.second, {kind, std::move(value)}));
  }
  return std::move(parts_);
}

void transaction::commit(session& log, entry keyed, callback<receipt> done) {
  auto append = [&log, keyed = std::move(keyed)](commit_parts parts, auto committed) {
    stores::commit(log, std::move(parts), keyed, std::move(committed));
  };
  prepare(log, or_fail<commit_parts>(std::move(done), std::move(append)));
}

}  // namespace quipu::stores
