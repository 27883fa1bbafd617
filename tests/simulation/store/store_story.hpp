#pragma once

#include <map>

#include <doctest/doctest.h>

#include "messages/store/operations.hpp"
#include "messages/store/records.hpp"
#include "messages/store/transaction.hpp"
#include "tests/simulation/checks/recovery.hpp"
#include "tests/simulation/story.hpp"

namespace quipu::simulation {

inline const stores::change one_more{stores::change_kind::json_patch,
                                     R"([{"op":"increment","path":"/n","value":1}])", true};

template <class T>
std::string code_name(const result<T>& outcome) {
  return outcome ? "none" : std::string{name_of(outcome.error().code)};
}

/// A story about the store "s". Each node has one client.
class store_story : public story {
public:
  using story::story;

  client& client_of(node& through) {
    client*& known = clients_[through.index];
    return *(known = known != nullptr ? known : &new_client(through));
  }

  /// Calls `start(session&, callback<T>)`, and lets time pass until that is answered.
  template <class T, class Start>
  result<T> outcome_of(node& through, Start start) {
    std::optional<result<T>> outcome;
    session& log = client_of(through).ask();
    log.advance(around.events.now());
    start(log, callback<T>{[&](result<T> given) { outcome = std::move(given); }});
    wait_until([&] { return outcome.has_value(); }, "the store to answer");
    return std::move(*outcome);
  }

  result<stores::written> change(node& through, const std::string& key, const stores::change& made,
                                 const stores::condition& expected = {}) {
    return outcome_of<stores::written>(through, [&](session& log, auto done) {
      stores::write(log, {"s", key, made, expected}, done);
    });
  }

  seqnum put(const std::string& key, const std::string& json) {
    return change(n1, key, {stores::change_kind::put, json}).value().version;
  }

  seqnum remove(const std::string& key) {
    return change(n1, key, {stores::change_kind::remove}).value().version;
  }

  result<stores::object> get(node& through, const std::string& key, stores::moment at = {}) {
    return outcome_of<stores::object_page>(through,
                                           [&](session& log, auto done) {
                                             stores::get(log, {"s", {key}, at}, done);
                                           })
        .map([](const stores::object_page& page) { return page.objects.at(0); });
  }

  std::string value_of(const std::string& key) { return get(n2, key).value().value; }

  result<stores::version_page> versions(const std::string& key, seqnum after,
                                        duration patient = {}) {
    return outcome_of<stores::version_page>(n2, [&](session& log, auto done) {
      stores::versions(log, {"s", key, after, 100, patient}, done);
    });
  }

  void configure(stores::settings_change wanted) {
    wanted.store = "s";
    outcome_of<stores::store_info>(n1, [&](session& log, auto done) {
      stores::configure(log, wanted, done);
    }).value();
  }

  /// As a client would that never asks what they did.
  void append_unasked(const new_record& each, std::size_t count = 1) {
    for (std::size_t left = count; left > 0; left -= std::min<std::size_t>(left, 1000)) {
      outcome_of<receipt>(n1, [&](session& log, auto done) {
        log.append({std::vector(std::min<std::size_t>(left, 1000), each)}, log.now(), done);
      }).value();
    }
  }

  static std::uint64_t count_at(const node& holder, const char* name) {
    for (const auto& [where, hosted] : holder.actors()) {
      const auto state = where.kind == role_kind::store ? hosted->inspect() : boost::json::object{};
      if (state.contains("colors") && state.at("colors").as_object().contains("main")) {
        return state.at("colors").at("main").at(name).to_number<std::uint64_t>();
      }
    }
    return 0;
  }

  /// How many records a read through the node replays.
  std::uint64_t cost_of_reading(node& through, const std::string& key,
                                const std::string& expected) {
    const std::uint64_t earlier = count_at(through, "replayed");
    CHECK(get(through, key).value().value == expected);
    return count_at(through, "replayed") - earlier;
  }

  void restart_all() {
    for (node* each : {&n1, &n2, &n3}) {
      each->end(ending::power_cut);
    }
    for (node* each : {&n1, &n2, &n3}) {
      each->start();
    }
    demand_whole(*this);
  }

private:
  std::map<std::size_t, client*> clients_;
};

}  // namespace quipu::simulation
