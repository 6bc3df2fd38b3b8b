#include "reconcile/debouncer.h"

#include <algorithm>

namespace logbook {
namespace {

constexpr Duration kShortest = 3s;
constexpr Duration kLongest = 30s;
constexpr Duration kPerStatusHeld = 250ms;
constexpr Duration kCheckInterval = 250ms;

}  // namespace

bool Debouncer::holds(TaskId id) {
  const auto [entry, is_new] = holds_.try_emplace(id, Hold{loop_.uptime(), kShortest});
  if (is_new && waiting_++ == 0) timer_ = loop_.after(kShortest, [this] { expire(); });
  return !entry->second.expired;
}

void Debouncer::forget(TaskId id) {
  if (const auto entry = holds_.extract(id); entry && !entry.mapped().expired) --waiting_;
}

void Debouncer::expire() {
  const Duration now = loop_.uptime();
  const Duration length = std::min(kPerStatusHeld * static_cast<int64_t>(waiting_), kLongest);
  for (auto& [id, hold] : holds_) {
    hold.length = std::max(hold.length, length);
    if (hold.expired || now - hold.since < hold.length) continue;
    hold.expired = true;
    --waiting_;
    on_expiry_(id);
  }
  if (waiting_ > 0) timer_ = loop_.after(kCheckInterval, [this] { expire(); });
}

}  // namespace logbook
