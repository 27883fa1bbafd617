#include "messages/store/operations.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "messages/failure.hpp"
#include "messages/spelling.hpp"
#include "messages/store/chaining.hpp"
#include "messages/store/checks.hpp"
#include "messages/store/outcomes.hpp"
#include "messages/store/recall.capnp.h"
#include "messages/store/records.hpp"
#include "messages/store/script.hpp"

namespace quipu::stores {
namespace {

void write_moment(schema::Moment::Builder to, const moment& at) {
  if (at.seq) {
    to.setSeq(raw(*at.seq));
  } else if (at.time) {
    to.setTime(raw(*at.time));
  }
}

void ask_objects(session& log, library_call asked, callback<object_page> done) {
  log.call(std::move(asked), log.now(), [done = std::move(done)](result<library_reply> reply) {
    done(reply.map([](library_reply& got) {
      object_page page = page_from(got.body.as<schema::Objects>());
      page.ticket = std::move(got.ticket);
      return page;
    }));
  });
}

/// The record is in the log by now, so a failure to learn its effect must not say "nothing
/// written".
void learn_effect(session& log, message question, const receipt& appended, callback<written> done) {
  callback<std::string> report = [&log, appended,
                                  done = std::move(done)](result<std::string> value) {
    if (!value) {
      return done(fail(is_verdict(value.error()) ? value.error() : unknown_after(value.error())));
    }
    done(written{appended.seq, appended.time, std::move(*value), log.position()});
  };
  ask_objects(
      log, {library::store, std::move(question), appended.ticket},
      [&log, seq = appended.seq, report = std::move(report)](result<object_page> page) {
        if (!page && page.error().code == error_code::trimmed) {
          return recall_effect(log, seq, report);
        }
        report(page.map([](object_page& got) { return std::move(got.objects.at(0).value); }));
      });
}

entry blind_entry(write_request& request) {
  new_record made = change_record(request.store, request.key, request.change);
  if (request.change.kind != change_kind::put && !request.idempotency_key.empty()) {
    made.tags.emplace_back(keyed_tag);
  }
  entry added{.idempotency_key = std::move(request.idempotency_key),
              .frees_space = request.change.kind == change_kind::remove};
  std::get<std::vector<new_record>>(added.action).push_back(std::move(made));
  return added;
}

void write_blind(session& log, write_request request, callback<written> done) {
  entry added = blind_entry(request);
  if (request.change.kind == change_kind::put) {
    return log.append(std::move(added), log.now(), [done = std::move(done)](result<receipt> put) {
      done(put.map([](receipt& got) {
        return written{got.seq, got.time, {}, std::move(got.ticket)};
      }));
    });
  }
  auto ask = [&log, store = std::move(request.store), key = std::move(request.key)](
                 const receipt& appended, callback<written> learned) {
    draft<schema::Effect> question{store.size() + key.size()};
    question->setStore(as_text(store));
    question->setKey(as_text(key));
    question->setSeq(raw(appended.seq));
    learn_effect(log, question.done(), appended, std::move(learned));
  };
  log.append(std::move(added), log.now(), or_fail<receipt>(std::move(done), std::move(ask)));
}

std::uint64_t hash_of(std::string_view text, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t fingerprint_of(const write_request& request) {
  std::string head =
      fmt::format("{} {} {}", request.store, raw(request.change.kind), request.change.creates);
  for (const auto& each : {request.condition.match, request.condition.none_match}) {
    head += !each ? ";" : each->any ? ";*" : ";=";
    for (const seqnum version : each.value_or(version_set{}).versions) {
      head += fmt::format("{},", raw(version));
    }
  }
  return hash_of(request.change.json, hash_of(request.key, hash_of(head)));
}

void write_if(session& log, write_request request, callback<written> done) {
  const bool patches = is_patch(request.change.kind);
  if (request.change.kind == change_kind::remove && !request.condition.match) {
    request.condition.match = version_set{.any = true};
  }
  const auto asked = std::make_shared<script>();
  asked->results = patches ? wanted_results::all : wanted_results::none;
  asked->fingerprint = fingerprint_of(request);
  asked->idempotency_key = std::move(request.idempotency_key);
  asked->steps.emplace_back(std::move(request));
  run(log, asked,
      or_fail<script_outcome>(std::move(done), [patches](script_outcome ran, auto wrote) {
        wrote(written{ran.committed.seq, ran.committed.time,
                      patches && !ran.results.empty()
                          ? std::move(ran.results[0].page.objects.at(0).value)
                          : "",
                      std::move(ran.ticket)});
      }));
}

entry settings_entry(const settings_change& request, const store_info& wanted) {
  entry changed = charter_entry(request.store, wanted);
  changed.idempotency_key = request.idempotency_key;
  changed.key_needs_acceptance = !request.idempotency_key.empty();
  changed.fingerprint = hash_of(
      fmt::format("{} {} {} {}", request.store, request.history.value_or(duration{}).count(),
                  request.views ? name_of(*request.views) : "",
                  request.snapshot_every ? std::to_string(*request.snapshot_every) : ""));
  return changed;
}

void replace_settings(session& log, const settings_change& request, store_info info,
                      callback<store_info> done) {
  info.settings = {request.history.value_or(info.settings.history),
                   request.views.value_or(info.settings.views),
                   request.snapshot_every.value_or(info.settings.snapshot_every)};
  if (auto checked = check(info.settings); !checked) {
    return done(fail(std::move(checked.error())));
  }
  entry changed = settings_entry(request, info);
  auto settle = [&log, request, info, done = std::move(done)](const result<receipt>& outcome) {
    if (!outcome && outcome.error().code == error_code::condition_failed) {
      return configure(log, request, done);
    }
    done(outcome.map([&](const receipt& got) {
      return store_info{info.settings, info.horizon, info.horizon_time, got.seq, got.ticket};
    }));
  };
  log.append(std::move(changed), log.now(), std::move(settle));
}

}  // namespace

void get(session& log, const get_request& request, callback<object_page> done) {
  if (auto checked = check(request); !checked) {
    return done(fail(std::move(checked.error())));
  }
  draft<schema::Get> asked{request.store.size() +
                           request.keys.size() * (request.keys[0].size() + 16)};
  asked->setStore(as_text(request.store));
  auto keys = asked->initKeys(request.keys.size());
  for (capnp::uint index = 0; index < keys.size(); ++index) {
    keys.set(index, as_text(request.keys[index]));
  }
  write_moment(asked->initAt(), request.at);
  asked->setValues(request.values);
  ask_objects(log, {library::store, asked.done(), request.consistency}, std::move(done));
}

void list(session& log, const list_request& request, callback<object_page> done) {
  if (auto checked = check(request); !checked) {
    return done(fail(std::move(checked.error())));
  }
  draft<schema::Listing> asked;
  asked->setStore(as_text(request.store));
  asked->setPrefix(as_text(request.prefix));
  asked->setAfter(as_text(request.after));
  asked->setLimit(request.limit);
  write_moment(asked->initAt(), request.at);
  asked->setValues(request.values);
  ask_objects(log, {library::store, asked.done(), request.consistency}, std::move(done));
}

void versions(session& log, const versions_request& request, callback<version_page> done) {
  if (auto checked = check(request); !checked) {
    return done(fail(std::move(checked.error())));
  }
  draft<schema::Versions> asked;
  asked->setStore(as_text(request.store));
  asked->setKey(as_text(request.key));
  asked->setAfter(raw(request.after));
  asked->setLimit(request.limit);
  ask_objects(log, {library::store, asked.done(), request.consistency, request.wait},
              or_fail<object_page>(std::move(done), [](object_page page, auto found) {
                found(version_page{std::move(page.objects), page.snapshot, std::move(page.ticket)});
              }));
}

void write(session& log, write_request request, callback<written> done) {
  if (auto checked = check(request); !checked) {
    return done(fail(std::move(checked.error())));
  }
  (request.condition.is_set() ? write_if : write_blind)(log, std::move(request), std::move(done));
}

void list_names(session& log, book_query request, callback<book_list> done) {
  if (!request.after.empty()) {
    if (auto checked = check_name("store", request.after); !checked) {
      return done(fail(std::move(checked.error())));
    }
  }
  draft<schema::ListStores> asked;
  asked->setAfter(as_text(request.after));
  asked->setLimit(request.limit);
  log.call({library::store, asked.done(), std::move(request.consistency)}, log.now(),
           or_fail<library_reply>(std::move(done), [](library_reply reply, auto listed) {
             const auto stored = reply.body.as<schema::StoreNames>();
             const auto named = [](auto name) { return book_info{std::string{view_of(name)}}; };
             listed(book_list{read_each(stored.getNames(), named), stored.getMore(),
                              std::move(reply.ticket)});
           }));
}

void describe(session& log, const std::string& store, consistency level,
              callback<store_info> done) {
  draft<schema::Describe> asked;
  asked->setStore(as_text(store));
  log.call({library::store, asked.done(), std::move(level)}, log.now(),
           or_fail<library_reply>(std::move(done), [](library_reply reply, auto described) {
             const auto stored = reply.body.as<schema::Description>();
             store_info info = info_from(stored.getCharter(), seqnum{stored.getSeq()});
             info.ticket = std::move(reply.ticket);
             described(std::move(info));
           }));
}

void configure(session& log, settings_change request, callback<store_info> done) {
  const std::string store = request.store;
  auto replace = [&log, request = std::move(request)](store_info info, auto replaced) {
    replace_settings(log, request, std::move(info), std::move(replaced));
  };
  describe(log, store, latest{}, or_fail<store_info>(std::move(done), std::move(replace)));
}

}  // namespace quipu::stores
