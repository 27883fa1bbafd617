#include "messages/flow/requests.hpp"

#include <random>

#include <fmt/format.h>
#include <xxhash.h>

#include "messages/flow/codec.hpp"

namespace quipu::flow {
namespace {

template <class Stored, class Reply>
void call_actor(session& log, library_call asked, callback<Reply> done) {
  asked.to = library::flow;
  log.call(std::move(asked), log.now(), [done = std::move(done)](result<library_reply> reply) {
    done(reply.map([](const library_reply& answer) {
      Reply decoded = decode(answer.body.as<Stored>());
      ticket handed_back = std::exchange(decoded.ticket, answer.ticket);
      std::ignore = decoded.ticket.join(handed_back);
      return decoded;
    }));
  });
}

/// Every call is harmless to repeat, so a key only has to be kept from other requests. An empty
/// record spends it, which is collected like a list of finished runs.
template <class Stored, class Request, class Reply>
void call_with_key(session& log, Request request, library_call asked, callback<Reply> done) {
  if constexpr (requires { request.position; }) {
    request.position = {};
    request.from = 0;
  }
  const message identity = encode(request);
  entry spending{.action =
                     std::vector<new_record>{
                         {runs_book, {fmt::format("{}{}/keys", ended_prefix, request.flow)}}},
                 .idempotency_key = request.idempotency_key};
  spending.fingerprint = XXH3_64bits(identity.bytes().data(), identity.size());
  if constexpr (requires { request.retention; }) {
    spending.frees_space = request.action == settings_action::retain;
  }
  log.append(
      std::move(spending), log.now(),
      [&log, asked = std::move(asked), done = std::move(done)](const result<receipt>& spent) {
        spent ? call_actor<Stored>(log, asked, done) : done(fail(spent.error()));
      });
}

template <class Stored, class Request, class Reply>
void call_checked(session& log, const Request& request, library_call asked, callback<Reply> done) {
  if (!asked.writes || request.idempotency_key.empty()) {
    call_actor<Stored>(log, std::move(asked), std::move(done));
  } else if (const auto checked = check(request)) {
    call_with_key<Stored>(log, request, std::move(asked), std::move(done));
  } else {
    done(fail(checked.error()));
  }
}

}  // namespace

std::string random_token() {
  thread_local std::mt19937_64 random = [] {
    std::random_device source;
    std::seed_seq seed{source(), source(), source(), source()};
    return std::mt19937_64{seed};
  }();
  return fmt::format("{:016x}", random());
}

void ask(session& log, const run_request& request, callback<run_view> done) {
  call_checked<schema::RunView>(log, request,
                                {.request = encode(request),
                                 .consistency = request.consistency,
                                 .wait = request.wait,
                                 .writes = request.action != run_action::describe},
                                std::move(done));
}

void ask(session& log, const run_query& request, callback<run_list> done) {
  call_actor<schema::RunList>(log, {.request = encode(request), .consistency = request.consistency},
                              std::move(done));
}

void ask(session& log, const settings_request& request, callback<flow_settings> done) {
  call_checked<schema::Settings>(log, request,
                                 {.request = encode(request),
                                  .consistency = request.consistency,
                                  .writes = request.action != settings_action::show},
                                 std::move(done));
}

void ask(session& log, const exchange& request, callback<exchange_reply> done) {
  const bool reports = !request.reports.empty();
  call_actor<schema::Deliveries>(
      log,
      {.request = encode(request), .wait = reports ? duration{} : request.wait, .writes = reports},
      std::move(done));
}

}  // namespace quipu::flow
