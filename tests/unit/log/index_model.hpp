#pragma once

#include <map>
#include <set>

#include "actors/index/judge.hpp"
#include "messages/submission.hpp"

namespace quipu {

/// The log as plain lists.
class index_model {
public:
  struct written : new_record {
    log_time time;
  };

  /// What a guard sees. For the whole color, every user's record that was ever accepted.
  const std::set<seqnum>& named(const std::string& book, const std::string& tag) {
    return streams_[book][tag];
  }

  seqnum last(const std::string& book, const std::string& tag) {
    return named(book, tag).empty() ? no_seqnum : *named(book, tag).rbegin();
  }

  bool is_live(seqnum seq) {
    const written& found = records.at(seq);
    const bool is_tags = is_library_book(found.book) && !found.tags.empty();
    return named(found.book, is_tags ? found.tags.front() : "").contains(seq);
  }

  std::vector<tag_info> tags(const std::string& book) {
    std::vector<tag_info> listed;
    for (const auto& [tag, stream] : streams_[book]) {
      if (!tag.empty() && !stream.empty()) {
        const seqnum first = *stream.begin();
        const seqnum last = *stream.rbegin();
        listed.push_back(
            {tag, first, records.at(first).time, last, records.at(last).time, stream.size()});
      }
    }
    return listed;
  }

  outcome judge(const entry& request, log_time now) {
    const seqnum first = next_;
    now_ = now;
    next_ = after(next_, std::max<std::size_t>(record_count(request), 1));
    for (std::size_t index = 0; index < request.guards.size(); ++index) {
      const guard& each = request.guards[index];
      if (last(each.book, each.tag) != each.last) {
        return {wire::Verdict::GUARD_FAILED, static_cast<std::uint16_t>(index),
                last(each.book, each.tag)};
      }
    }
    if (const auto* added = std::get_if<std::vector<new_record>>(&request.action)) {
      add(*added, first);
    } else if (const auto* deletion = std::get_if<book_deletion>(&request.action)) {
      drop_from_all(deletion->book, max_seqnum);
      books.erase(deletion->book);
    }
    std::ranges::for_each(trims_of(request), [&](const trim& each) { apply(each); });
    return {wire::Verdict::ACCEPTED, 0, first};
  }

  std::set<std::string> books;
  std::map<seqnum, written> records;
  /// Of each book, the last record that any of its streams has lost.
  std::map<std::string, seqnum> last_dropped;

private:
  void add(const std::vector<new_record>& added, seqnum seq) {
    for (const new_record& each : added) {
      books.insert(each.book);
      records[seq] = {each, now_};
      streams_[each.book][""].insert(seq);
      for (const std::string& tag : each.tags) {
        streams_[each.book][tag].insert(seq);
      }
      if (!is_library_book(each.book)) {
        streams_[std::string{whole_color}][""].insert(seq);
      }
      seq = after(seq);
    }
  }

  void apply(const trim& cut) {
    if (cut.tag.empty() && !is_library_book(cut.book)) {
      drop_from_all(cut.book, cut.before);
    } else {
      drop(cut.book, streams_[cut.book][cut.tag], cut.before);
    }
  }

  void drop_from_all(const std::string& book, seqnum before) {
    for (auto& [tag, stream] : streams_[book]) {
      drop(book, stream, before);
    }
  }

  void drop(const std::string& book, std::set<seqnum>& stream, seqnum before) {
    while (!stream.empty() && *stream.begin() < before) {
      last_dropped[book] = std::max(last_dropped[book], stream.extract(stream.begin()).value());
    }
  }

  seqnum next_ = make_seqnum(term_id{1}, 1);
  log_time now_;
  std::map<std::string, std::map<std::string, std::set<seqnum>>> streams_;
};

}  // namespace quipu
