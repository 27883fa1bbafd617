#include "actors/gateway/front/store/handlers.hpp"
#include "messages/spelling.hpp"
#include "messages/store/json_forms.hpp"
#include "messages/store/operations.hpp"

namespace quipu::stores::http {
namespace {

void reply_info(call& asked, const store_info& info) {
  asked.reply({.body = info_json(info)});
}

void reply_stores(call& asked, const book_list& found) {
  boost::json::array names;
  for (const book_info& each : found.books) {
    names.push_back(boost::json::object{{"name", each.name}});
  }
  boost::json::object body{{"stores", std::move(names)}, {"next", nullptr}};
  if (found.more && !found.books.empty()) {
    body["next"] = found.books.back().name;
  }
  asked.reply_json(std::move(body));
}

}  // namespace

void list_stores(call& asked) {
  if (const auto color = asked.value("color")) {
    asked.require(check_name("color", *color));
    asked.set_color(*color);
  }
  book_query request{asked.value("after").value_or(""), page_limit(asked), asked.level()};
  if (session* log = session_for(asked)) {
    list_names(*log, std::move(request), asked.then<book_list>(reply_stores));
  }
}

void get_settings(call& asked) {
  const std::string store = store_of(asked);
  const consistency level = asked.level();
  if (session* log = session_for(asked)) {
    describe(*log, store, level, asked.then<store_info>(reply_info));
  }
}

void change_settings(call& asked) {
  settings_change request = asked.take(parse_settings(asked.request().body));
  request.store = store_of(asked);
  request.idempotency_key = asked.request().idempotency_key.value_or("");
  if (session* log = session_for(asked)) {
    configure(*log, std::move(request), asked.then<store_info>(reply_info));
  }
}

void run_transaction(call& asked) {
  auto [steps, color] = asked.take(parse_script(std::exchange(asked.request().body, {})));
  asked.set_color(color);
  steps.options.consistency = asked.level();
  steps.producer = asked.sent_ticket();
  steps.idempotency_key = asked.request().idempotency_key.value_or("");
  session* log = session_for(asked);
  if (log == nullptr) {
    return;
  }
  const auto request = std::make_shared<const script>(std::move(steps));
  auto reply = asked.then<script_outcome>([request](call& done, const script_outcome& outcome) {
    done.reply({.body = outcome_json(*request, outcome)});
  });
  run(*log, request,
      [waiting = asked.shared_from_this(),
       reply = std::move(reply)](result<script_outcome> outcome) {
        if (!outcome && outcome.error() == conflict()) {
          waiting->reply_json({{"code", name_of(conflict().code)},
                               {"message", conflict().message},
                               {"conflict", true}},
                              412);
        } else {
          reply(std::move(outcome));
        }
      });
}

}  // namespace quipu::stores::http
