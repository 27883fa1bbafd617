#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"
#include "messages/ids.hpp"

namespace quipu {

/// A lower bound on the writes that a read must reflect. Adding to it is always safe.
class ticket {
public:
  /// Asks for nothing.
  ticket() = default;
  ticket(cluster_id cluster, color_id color, seqnum position);

  /// Reads what `text` wrote. Several, with commas between them, stand for their join.
  static result<ticket> parse(std::string_view text);
  /// Short, and safe in URLs and headers.
  std::string text() const;

  /// Takes the higher bound of each color. Tickets of two clusters do not join.
  result<> join(const ticket& other);
  /// The seqnum that a read of the color must include.
  result<seqnum> bound_for(cluster_id cluster, color_id color) const;
  bool empty() const { return first_.position == no_seqnum; }

  bool operator==(const ticket&) const = default;

private:
  struct bound {
    color_id color{};
    seqnum position{};

    bool operator==(const bound&) const = default;
  };

  static result<ticket> parse_one(std::string_view text);
  void raise(bound to);

  cluster_id cluster_{};
  // In order of color. Most tickets name one, which then costs no allocation.
  bound first_;
  std::vector<bound> others_;
};

}  // namespace quipu
