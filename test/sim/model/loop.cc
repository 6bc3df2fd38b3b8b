#include "test/sim/model/loop.h"

#include <algorithm>

#include "base/error.h"

namespace logbook::sim {
namespace {

constexpr Time kStart = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
constexpr int kMaxCallbacksAtOnce = 100'000;

}  // namespace

Time Loop::now() const { return kStart + uptime_; }

Loop::Slot Loop::enqueue(Duration delay, std::function<void()> callback) {
  const Slot slot(uptime_ + std::max(delay, Duration::zero()), ++registered_);
  due_.emplace(slot, std::move(callback));
  return slot;
}

Pending Loop::after(Duration delay, std::function<void()> callback) {
  // Extracted, not erased: the callback may own another Pending, which then edits the map.
  return Pending([this, slot = enqueue(delay, std::move(callback))] { due_.extract(slot); });
}

void Loop::later(Duration delay, std::function<void()> callback) {
  enqueue(delay, std::move(callback));
}

void Loop::run_for(Duration span) {
  run_until([] { return false; }, span);
}

bool Loop::run_until(const std::function<bool()>& done, Duration limit) {
  const Duration end = uptime_ + limit;
  for (int at_once = 0; !done(); ++at_once) {
    if (due_.empty() || due_.begin()->first.first > end) {
      uptime_ = end;
      return false;
    }
    const auto next = due_.extract(due_.begin());
    if (std::exchange(uptime_, next.key().first) != next.key().first) at_once = 0;
    if (at_once > kMaxCallbacksAtOnce) {
      throw Error(Error::kInvalid, "the loop spins: {} callbacks in no time", kMaxCallbacksAtOnce);
    }
    next.mapped()();
  }
  return true;
}

}  // namespace logbook::sim
