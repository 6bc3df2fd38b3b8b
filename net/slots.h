#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "base/loop.h"

namespace logbook::net {

// Lets a fixed number of jobs run at once, in the order in which they asked.
class Slots {
 public:
  Slots(Loop& loop, size_t count) : loop_(loop), count_(count) {}

  // The slot is held from `granted` until the Pending is dropped.
  Pending take(std::function<void()> granted) {
    const uint64_t id = next_id_++;
    waiting_.emplace(id, std::move(granted));
    admit();
    return Pending([this, id] {
      waiting_.erase(id);
      holders_.erase(id);
      admit();
    });
  }

 private:
  void admit() {
    while (!waiting_.empty() && holders_.size() < count_) {
      auto next = waiting_.extract(waiting_.begin());
      holders_.emplace(next.key(), loop_.after({}, std::move(next.mapped())));
    }
  }

  Loop& loop_;
  size_t count_;
  uint64_t next_id_ = 0;
  std::map<uint64_t, std::function<void()>> waiting_;
  std::map<uint64_t, Pending> holders_;
};

}  // namespace logbook::net
