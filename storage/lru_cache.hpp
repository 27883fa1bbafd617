#pragma once

#include <cstddef>
#include <list>

#include <absl/container/flat_hash_map.h>

namespace quipu {

/// Keeps the most recently used values that fit a budget, and always the very last one.
template <class Key, class Value>
class lru_cache {
public:
  explicit lru_cache(std::size_t budget_bytes) : budget_bytes_{budget_bytes} {}

  /// Valid until the next `put` or `set_budget`.
  Value* find(const Key& key) {
    const auto found = places_.find(key);
    if (found == places_.end()) {
      return nullptr;
    }
    order_.splice(order_.begin(), order_, found->second);
    return &found->second->value;
  }

  void put(const Key& key, Value value, std::size_t bytes) {
    erase(key);
    order_.push_front({key, std::move(value), bytes + overhead_bytes});
    places_.emplace(key, order_.begin());
    bytes_ += order_.front().bytes;
    evict();
  }

  void set_budget(std::size_t bytes) {
    budget_bytes_ = bytes;
    evict();
  }

  std::size_t bytes() const { return bytes_; }

private:
  static constexpr std::size_t overhead_bytes = 640;

  struct item {
    Key key;
    Value value;
    std::size_t bytes;
  };

  void evict() {
    while (bytes_ > budget_bytes_ && order_.size() > 1) {
      erase(order_.back().key);
    }
  }

  void erase(Key key) {
    if (const auto place = places_.extract(key)) {
      bytes_ -= place.mapped()->bytes;
      order_.erase(place.mapped());
    }
  }

  std::size_t budget_bytes_;
  std::size_t bytes_ = 0;
  std::list<item> order_;
  absl::flat_hash_map<Key, typename std::list<item>::iterator> places_;
};

}  // namespace quipu
