#include <fmt/format.h>

#include "actors/gateway/front/store/handlers.hpp"
#include "messages/store/json_forms.hpp"
#include "messages/store/operations.hpp"

namespace quipu::stores::http {
namespace {

/// A stream says something this often, and so notices a client that has gone.
constexpr duration longest_silence = std::chrono::seconds{10};
/// About what a watcher that stops reading costs.
constexpr std::size_t event_bytes = 32_KiB;

/// Asks for more versions only once the last have been written. `wait` is how long a silence ends
/// it.
class version_stream : public std::enable_shared_from_this<version_stream> {
public:
  version_stream(call& asked, versions_request request, duration wait)
      : asked_{asked.shared_from_this()},
        request_{std::move(request)},
        patience_{wait},
        wait_left_{wait} {}

  void start_at_present() {
    if (session* log = session_for(*asked_)) {
      get(*log, {request_.store, {request_.key}, {}, request_.consistency},
          [self = shared_from_this()](result<object_page> found) {
            self->send(found.map([](object_page& page) {
              std::erase_if(page.objects, std::not_fn(&object::exists));
              return version_page{std::move(page.objects), page.snapshot, page.ticket};
            }));
          });
    }
  }

  void fetch() {
    request_.wait = begun_ ? std::min(wait_left_, longest_silence) : duration::zero();
    wait_left_ -= request_.wait;
    request_.limit = page_versions_;
    if (session* log = session_for(*asked_)) {
      versions(*log, request_, [self = shared_from_this()](const auto& page) { self->send(page); });
    }
  }

private:
  void send(const result<version_page>& page) {
    if (!page) {
      return end_with(page.error());
    }
    asked_->observe(page->ticket);
    if (!std::exchange(begun_, true)) {
      asked_->begin_stream("text/event-stream");
    }
    request_.after = page->next;
    request_.consistency = page->ticket;
    std::string events;
    for (const object& each : page->versions) {
      events += fmt::format("id: {}\ndata: {}\n\n", raw(each.version), object_json(each));
    }
    if (!events.empty()) {
      page_versions_ = std::clamp<std::size_t>(event_bytes * page->versions.size() / events.size(),
                                               1, most_objects);
      wait_left_ = patience_;
    }
    const bool is_last = events.empty() && wait_left_ <= duration::zero();
    asked_->responder().stream(events.empty() ? ": waiting\n\n" : events,
                               [self = shared_from_this(), is_last] {
                                 is_last ? self->asked_->responder().end_stream() : self->fetch();
                               });
  }

  void end_with(const error& why) {
    if (!begun_) {
      return asked_->refuse(why);
    }
    asked_->responder().stream(fmt::format("event: error\ndata: {}\n\n", error_json(why)), {});
    asked_->responder().end_stream();
  }

  std::shared_ptr<call> asked_;
  versions_request request_;
  duration patience_;
  duration wait_left_;
  std::uint32_t page_versions_ = 1;
  bool begun_ = false;
};

}  // namespace

void get_versions(call& asked) {
  auto after = asked.option("after", parse_seqnum);
  if (const auto& id = asked.request().last_event_id; id && !id->empty()) {
    after = asked.take(parse_seqnum(*id), "Last-Event-ID");
  }
  const auto wait = asked.option("wait", parse_duration);
  const versions_request request{store_of(asked),
                                 asked.path(1),
                                 after.value_or(no_seqnum),
                                 page_limit(asked),
                                 wait.value_or(duration::zero()),
                                 asked.level()};
  if (asked.request().wants_events) {
    const auto stream =
        std::make_shared<version_stream>(asked, request, wait.value_or(duration::max()));
    after ? stream->fetch() : stream->start_at_present();
  } else if (session* log = session_for(asked)) {
    versions(*log, request, asked.then<version_page>([](call& done, const version_page& page) {
      done.reply({.body = versions_json(page)});
    }));
  }
}

}  // namespace quipu::stores::http
