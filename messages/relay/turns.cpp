#include "messages/relay/turns.hpp"

#include <algorithm>
#include <utility>

namespace quipu::relay {

turns::number turns::join(std::vector<std::string> colors) {
  last_ = after(last_);
  for (const std::string& color : colors) {
    lines_[color].waiting.insert(last_);
  }
  members_.emplace(last_, member{std::move(colors)});
  return last_;
}

void turns::await_turn(number append, color_id broker, std::function<void()> go) {
  member& ready = members_.at(append);
  ready.broker = broker;
  ready.go = std::move(go);
  candidates_.insert(append);
  let_go();
}

void turns::step_back(number append) {
  for (const std::string& color : members_.at(append).colors) {
    line& own = lines_.at(color);
    own.waiting.insert(own.sent.extract(append));
    consider_first(own);
  }
  let_go();
}

void turns::leave(number append, const std::string& color) {
  line& own = lines_.at(color);
  own.waiting.erase(append);
  own.sent.erase(append);
  consider_first(own);
  if (own.waiting.empty() && own.sent.empty()) {
    lines_.erase(color);
  }
  auto& colors = members_.at(append).colors;
  std::erase(colors, color);
  if (colors.empty()) {
    members_.erase(append);
  }
  let_go();
}

bool turns::may_go(number append, const member& candidate) const {
  return candidate.go && std::ranges::all_of(candidate.colors, [&](const std::string& color) {
           const line& own = lines_.at(color);
           return *own.waiting.begin() == append &&
                  (own.sent.empty() || own.broker == candidate.broker);
         });
}

void turns::consider_first(const line& of) {
  if (!of.waiting.empty()) {
    candidates_.insert(*of.waiting.begin());
  }
}

// What `go` does may come back here, and is then left to the loop that is already running.
void turns::let_go() {
  if (std::exchange(letting_go_, true)) {
    return;
  }
  while (!candidates_.empty()) {
    const auto next = members_.find(candidates_.extract(candidates_.begin()).value());
    if (next == members_.end() || !may_go(next->first, next->second)) {
      continue;
    }
    for (const std::string& color : next->second.colors) {
      line& own = lines_.at(color);
      own.sent.insert(own.waiting.extract(next->first));
      own.broker = next->second.broker;
      consider_first(own);
    }
    std::exchange(next->second.go, {})();
  }
  letting_go_ = false;
}

}  // namespace quipu::relay
