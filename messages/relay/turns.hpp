#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace quipu::relay {

/// Keeps one writer's appends in order in each color. A broker orders those that it is sent, so any
/// number may be on their way to a color through one broker, but none may overtake them by another.
class turns {
public:
  enum class number : std::uint64_t {};

  /// Takes the last place in the line of each color.
  number join(std::vector<std::string> colors);
  /// `go` is called when the append may be sent to the broker, which may be at once.
  void await_turn(number append, color_id broker, std::function<void()> go);
  /// Its broker has turned it away, so it has its old place again.
  void step_back(number append);
  /// It has landed in the color, or has been given up.
  void leave(number append, const std::string& color);

private:
  struct line {
    std::set<number> waiting;
    std::set<number> sent;
    color_id broker{};
  };

  struct member {
    std::vector<std::string> colors;
    color_id broker{};
    std::function<void()> go;
  };

  bool may_go(number append, const member& candidate) const;
  void consider_first(const line& of);
  void let_go();

  std::map<std::string, line> lines_;
  std::map<number, member> members_;
  std::set<number> candidates_;
  number last_{};
  bool letting_go_ = false;
};

}  // namespace quipu::relay
