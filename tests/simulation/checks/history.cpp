#include "tests/simulation/checks/history.hpp"

#include "tests/simulation/checks/operation_text.hpp"

namespace quipu::simulation {

const operation& history::submit(client& by, operation::any_request request, listener done) {
  operation& asked = operations_.emplace_back(operations_.size(), &by, std::move(request), floor_);
  if (world_.tracing()) {
    world_.trace("{}", text_of(asked));
  }
  const instant now = world_.events.now();
  if (const auto* write = std::get_if<entry>(&asked.request)) {
    by.ask().append(*write, now, recorder<receipt>(asked, std::move(done)));
  } else if (const auto* range = std::get_if<query>(&asked.request)) {
    by.ask().read(*range, now, recorder<page>(asked, std::move(done)));
  } else if (const auto* aux = std::get_if<aux_request>(&asked.request)) {
    by.ask().aux(*aux, now, recorder<aux_value>(asked, std::move(done)));
  } else {
    by.ask().list(std::get<book_query>(asked.request), now,
                  recorder<book_list>(asked, std::move(done)));
  }
  return asked;
}

template <class Reply>
callback<Reply> history::recorder(operation& asked, listener done) {
  return [this, &asked, done = std::move(done)](result<Reply> reply) {
    demand(!asked.answered(), promise::once_in_order, "#{} was answered twice", asked.number);
    asked.ended = world_.events.now();
    if (reply) {
      last_ticket_ = reply->ticket;
      asked.position = asked.by->position_in(reply->ticket);
      floor_ = std::max(floor_, asked.position);
      asked.reply = std::move(*reply);
    } else {
      asked.reply = std::move(reply.error());
    }
    if (world_.tracing()) {
      world_.trace("{}", text_of(asked));
    }
    if (std::holds_alternative<receipt>(asked.reply)) {
      check_synced(asked);
    }
    if (done) {
      done(asked);
    }
  };
}

void history::check_synced(const operation& acknowledged) const {
  const auto* records =
      std::get_if<std::vector<new_record>>(&std::get<entry>(acknowledged.request).action);
  for (const new_record& each :
       records != nullptr ? std::span{*records} : std::span<const new_record>{}) {
    const auto copies =
        std::ranges::count_if(world_.nodes, [id = id_of(each.data).value()](const node& holder) {
          return holder.storage.has_ever_synced(id);
        });
    demand(copies >= min_copies, promise::synced,
           "#{} was acknowledged with {} of {} copies synced", acknowledged.number, copies,
           min_copies);
  }
}

}  // namespace quipu::simulation
