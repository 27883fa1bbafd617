#include <future>

#include "clients/cli/waiting.hpp"
#include "clients/cpp/context.hpp"
#include "tests/unit/client/live/live_cluster.hpp"

namespace quipu {
namespace {

using namespace std::chrono_literals;
using texts = std::vector<std::string>;

struct two_clients {
  seqnum add(std::string data, std::vector<std::string> tags = {}) {
    return must(writer.append(book, std::move(data), std::move(tags))).seq;
  }

  texts read(query range) {
    texts found;
    range.book = book;
    must(for_each_record(reader, range, no_limit,
                         [&](record& each) { found.push_back(each.data); }));
    return found;
  }

  client writer = live_cluster::shared().through(0);
  client reader = live_cluster::shared().through(1);
  std::string book = unique_name("book");
};

TEST_CASE_FIXTURE(two_clients, "records are found by tag, seqnum and range through another node") {
  const seqnum first = add("one", {"odd"});
  const seqnum second = add("two", {"even"});
  const seqnum third = add("three", {"odd", "last"});

  CHECK(must(reader.read_next(book, "odd", second)).data == "three");
  CHECK(must(reader.read_previous(book, "odd", second)).seq == first);
  CHECK(must(reader.check_tail(book + "@main")).tags == texts{"odd", "last"});
  CHECK(must(reader.read_at(book, second)).data == "two");
  CHECK(failure_of(reader.read_next(book, "even", third)) == "absent");
  CHECK(read({.from = second}) == texts{"two", "three"});
  CHECK(read({.to = second, .reverse = true}) == texts{"three", "two"});
}

TEST_CASE_FIXTURE(two_clients, "guards, deadlines and keys decide whether an entry counts") {
  const seqnum last = add("first");
  const std::vector<new_record> records{{book, {}, "a"}, {book, {}, "b"}};
  CHECK(writer.append({records, {{book}}}).error().last == last);
  CHECK(failure_of(writer.append({records, {}, log_time_at(1)})) == "deadline_passed");

  const entry keyed{records, {{book, "", last}}, {}, book};
  CHECK(must(writer.append(keyed)).seq == must(reader.append(keyed)).seq);
  CHECK(read({}) == texts{"first", "a", "b"});
}

TEST_CASE_FIXTURE(two_clients, "a bad request fails alone, with its cause") {
  CHECK(failure_of(writer.append("no spaces", "")) == "invalid");
  CHECK(failure_of(writer.append(book, std::string(2'000'000, 'x'))) == "too_large");
  CHECK(failure_of(writer.append(book + "@nowhere", "")) == "absent");
  CHECK(failure_of(writer.command("dance")) == "invalid");
  add("fine");
}

TEST_CASE_FIXTURE(two_clients, "a waiting read is answered by the next append") {
  std::promise<result<page>> found;
  reader.read({.book = book, .wait = 1min}, [&](auto each) { found.set_value(each); });
  add("awaited");
  CHECK(must(found.get_future().get()).records.at(0).data == "awaited");
}

TEST_CASE_FIXTURE(two_clients, "auxiliary data set through one node is found through another") {
  const seqnum seq = add("record");
  CHECK(failure_of(reader.get_aux(book, seq)) == "absent");
  must(writer.set_aux(book, seq, "view"));
  CHECK(must(writer.get_aux(book, seq)) == "view");
  must(wait_until("the backup", 1min, [&] { return reader.get_aux(book, seq) == "view"; }));
}

TEST_CASE_FIXTURE(two_clients, "books are trimmed, limited, listed and deleted") {
  const auto listed = [&] {
    const auto books = must(reader.list_books()).books;
    const auto found = std::ranges::find(books, book, &book_info::name);
    return found == books.end() ? std::nullopt : std::optional{*found};
  };
  const seqnum dropped = add("dropped");
  must(writer.trim({book, "", add("kept")}));
  CHECK(read({}) == texts{"kept"});
  CHECK(failure_of(reader.read_at(book, dropped)) == "trimmed");
  must(writer.set_retention({book, 24h}));
  CHECK(listed().value().max_age == 24h);
  must(writer.delete_book(book));
  CHECK(!listed());
}

TEST_CASE_FIXTURE(two_clients, "a subscription reports a gap, and then follows in order") {
  const seqnum dropped = add("dropped");
  must(writer.trim({book, "", add("0")}));
  auto following = reader.subscribe(book, "", dropped);
  CHECK(must(following.next()).after_gap);

  constexpr int count = 30'000;
  for (int number = 1; number <= count; ++number) {
    writer.append(book, std::to_string(number), {}, [](const result<receipt>&) {});
  }
  for (int expected = 1; expected <= count;) {
    for (const record& each : must(following.next()).records) {
      REQUIRE(each.data == std::to_string(expected++));
    }
  }
}

TEST_CASE_FIXTURE(two_clients, "a subscription's callback gets the records of its tag") {
  std::promise<result<delivery>> first;
  auto following = reader.subscribe(book, "wanted", {}, [&](auto each) { first.set_value(each); });
  add("other", {"unwanted"});
  add("mine", {"wanted"});
  CHECK(must(first.get_future().get()).records.at(0).data == "mine");
}

TEST_CASE_FIXTURE(two_clients, "a child on another node sees its parent's writes, and is seen") {
  context parent{writer};
  for (int round = 0; round < 100; ++round) {
    const receipt written = must(parent.append(book, "parent"));
    CHECK(parent.position() == written.ticket);
    context child = must(context::from_text(reader, parent.text()));
    CHECK(must(child.check_tail(book)).seq == written.seq);
    const seqnum reply = must(child.append(book, "child")).seq;
    must(parent.join(child.text()));
    CHECK(must(parent.check_tail(book)).seq == reply);
  }
}

TEST_CASE_FIXTURE(two_clients, "a context moves on when a guard tells it of a newer record") {
  add("winner");
  context loser{reader};
  CHECK(failure_of(loser.append({std::vector<new_record>{{book}}, {{book}}})) ==
        "condition_failed");
  CHECK(!loser.position().empty());
}

TEST_CASE_FIXTURE(two_clients,
                  "a context reads at its position unless another level is asked for") {
  add("record");
  context foreign{reader, {cluster_id{1}, color_id{1}, seqnum{1}}};
  CHECK(failure_of(foreign.check_tail(book)) == "invalid");
  CHECK(failure_of(foreign.check_tail(book, "", latest{})) == "none");
}

}  // namespace
}  // namespace quipu
