#pragma once

#include "actors/engine/reads.hpp"
#include "actors/keeper/thinning.hpp"
#include "messages/session.hpp"
#include "tests/unit/log/index_rig.hpp"

namespace quipu {

/// A session joined to an engine's reads over an index, until that restarts. The journal behind it
/// drops and thins each batch as soon as the manifest lets it.
class read_rig {
public:
  read_rig(index_rig& log, std::size_t cache_bytes)
      : log_{log},
        cache_{test_color, cache_bytes, fetcher_, meters()},
        reads_{{test_color, log.at(), log.index(), tail_, cache_, aux_, meters()}, 1} {
    client_.connected();
    client_.take_output();
    draft<wire::Welcome> welcome;
    welcome->setColor(raw(test_color));
    client_.receive(welcome.done());
  }

  result<page> read(query request) { return ask<page>(&session::read, std::move(request)); }
  result<tag_list> tags(tag_query request) {
    return ask<tag_list>(&session::tags, std::move(request));
  }
  result<book_list> books(book_query request) {
    log_.checkpoint(false);
    return ask<book_list>(&session::list, std::move(request));
  }
  result<aux_value> aux(aux_request request) {
    return ask<aux_value>(&session::aux, std::move(request));
  }
  result<std::optional<receipt>> recall(const std::string& key, std::uint64_t fingerprint) {
    return ask<std::optional<receipt>>(&session::recall, key, fingerprint);
  }

  std::size_t fetches = 0;
  std::size_t fetches_in_vain = 0;

private:
  static metrics& meters() {
    static metrics shared;
    return shared;
  }

  template <class Reply, class Method, class... Arguments>
  result<Reply> ask(Method method, Arguments... arguments) {
    std::optional<result<Reply>> reply;
    (client_.*method)(std::move(arguments)..., {},
                      [&](result<Reply> got) { reply = std::move(got); });
    outbox out;
    for (const message& each : client_.take_output()) {
      each.visit<wire::Queries>([&](auto queries) { send_as_stale(queries, out); });
      each.visit<wire::Credit>([&](auto credit) { reads_.repay({}, credit.getBytes(), out); });
    }
    for (int round = 0; !reply; ++round) {
      REQUIRE(round < 10'000);
      turn(out);
    }
    return std::move(*reply);
  }

  /// There is no sequencer to ask, and the index has all that there is.
  void send_as_stale(wire::Queries::Reader queries, outbox& out) {
    draft<wire::Queries> copy;
    copy->setQueries(queries.getQueries());
    copy->getQueries()[0].setLevel(wire::Level::STALE);
    const message sent = copy.done();
    REQUIRE(check(sent.as<wire::Queries>()));
    reads_.add({{}, {}, sent}, out);
  }

  void turn(outbox& out) {
    reads_.proceed(out);
    reads_.on_checkpoint(out);
    log_.index().shed();
    if (const auto load = log_.index().take_load()) {
      log_.index().install(log_.ask(*load).as<wire::Loaded>());
      reads_.on_loaded(out);
    }
    for (const auto& each : std::exchange(out.effects, {})) {
      if (const auto* mail = std::get_if<effect::send>(&each)) {
        deliver(*mail, out);
      }
    }
  }

  void deliver(const envelope& mail, outbox& out) {
    if (mail.body.is<wire::Pages>()) {
      client_.receive(mail.body);
    } else if (mail.body.is<wire::Fetch>()) {
      fetch(mail.body.as<wire::Fetch>(), out);
    } else {
      reads_.on_tables(log_.ask(mail.body), out);
    }
  }

  void fetch(wire::Fetch::Reader request, outbox& out) {
    const auto batch = stored(request.getFirst());
    ++fetches;
    fetches_in_vain += batch ? 0 : 1;
    if (batch) {
      cache_.put(*batch);
      reads_.on_batch(key_of(*batch), out);
    }
    draft<wire::Fetched> reply;
    reply->setId(request.getId());
    reply->setCount(batch ? 1 : 0);
    fetcher_.on(reply.done().as<wire::Fetched>(), out);
    reads_.on_fetch_ended(fetcher_.take_missing(), out);
  }

  std::optional<message> stored(std::uint32_t number) {
    const message& whole = log_.batches.at(number - 1);
    const message manifest = log_.manifest(number, 1);
    if (number > manifest.as<wire::Manifest>().getMark().getCut()) {
      return whole;
    }
    for (const auto each : manifest.as<wire::Manifest>().getBatches()) {
      if (each.getNumber() == number) {
        return thinned(whole,
                       {key_of(whole), each.getLiveBytes(), std::string{view_of(each.getLive())}});
      }
    }
    return std::nullopt;
  }

  index_rig& log_;
  color_view view_;
  fetcher fetcher_{view_, 1};
  tail_check tail_{test_color, view_, 1};
  aux_data aux_{test_color, view_, 16_MiB};
  record_cache cache_;
  reads reads_;
  session client_{"main", std::chrono::seconds{10}};
};

inline std::vector<seqnum> seqnums_in(const result<page>& found) {
  REQUIRE(found);
  std::vector<seqnum> seqnums;
  seqnums.reserve(found->records.size());
  for (const record& each : found->records) {
    seqnums.push_back(each.seq);
  }
  return seqnums;
}

}  // namespace quipu
