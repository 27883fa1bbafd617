#include "actors/engine/page_stream.hpp"

#include "messages/failure.hpp"
#include "messages/limits.hpp"

namespace quipu {
namespace {

constexpr std::size_t page_overhead = 64;
constexpr std::size_t message_bytes = 128_KiB;

std::size_t size_of(const page_stream::records& page) {
  return page.found.bytes();
}

std::size_t size_of(const error& why) {
  return why.message.size();
}

std::size_t size_of(const auto& bytes) {
  return bytes.size();
}

void write_page(wire::Page::Builder to, const page_stream::records& page) {
  to.setHasNext(page.next.has_value());
  to.setNext(raw(page.next.value_or(no_seqnum)));
  page.found.write(to);
}

void write_page(wire::Page::Builder to, const error& why) {
  write(to.initFailure(), why);
}

void write_page(wire::Page::Builder to, const buffer& aux) {
  to.setAux(as_data(aux.view()));
}

void write_page(wire::Page::Builder to, const message& written) {
  const auto page = written.as<wire::Page>();
  to.setHasNext(page.getHasNext());
  if (page.isBooks()) {
    to.setBooks(page.getBooks());
  } else if (page.isTags()) {
    to.setTags(page.getTags());
  } else if (page.hasOutcome()) {
    to.setOutcome(page.getOutcome());
  } else {
    to.adoptOutcome({});
  }
}

}  // namespace

void page_stream::add(std::uint64_t query, contents page) {
  const std::size_t bytes =
      page_overhead + std::visit([](const auto& each) { return size_of(each); }, page);
  unsent_bytes_ += bytes;
  pages_.push_back({query, std::move(page), bytes});
}

bool page_stream::has_credit() const {
  return owed_bytes_ + unsent_bytes_ < limits::page_credit_bytes;
}

void page_stream::flush(const address& client, seqnum position, outbox& out) {
  for (std::span<const page> rest{pages_}; !rest.empty();) {
    std::size_t count = 0;
    std::size_t bytes = 0;
    while (count < rest.size() && bytes < message_bytes) {
      bytes += rest[count++].bytes;
    }
    draft<wire::Pages> reply{bytes};
    reply->setPosition(raw(position));
    write_each(reply->initPages(count), rest.first(count), [](auto stored, const page& each) {
      stored.setId(each.query);
      std::visit([&](const auto& body) { write_page(stored, body); }, each.body);
    });
    const message sent = reply.done();
    owed_bytes_ += sent.size();
    out.send(client, sent);
    rest = rest.subspan(count);
  }
  pages_.clear();
  unsent_bytes_ = 0;
}

}  // namespace quipu
