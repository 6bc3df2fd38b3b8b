#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/loop.h"

namespace logbook::sim {

// A loop whose time is made up: it jumps from one callback to the next. Callbacks that are due at
// the same moment run in the order in which they were registered. It must outlive each Pending.
class Loop final : public logbook::Loop {
 public:
  Time now() const override;
  Duration uptime() const override { return uptime_; }
  Pending after(Duration delay, std::function<void()> callback) override;
  void post(std::function<void()> callback) override { later({}, std::move(callback)); }

  // Like after(), for what nobody can call off.
  void later(Duration delay, std::function<void()> callback);

  void run_for(Duration span);
  // Asks `done` after every callback. False if `limit` passed first.
  bool run_until(const std::function<bool()>& done, Duration limit);

 private:
  using Slot = std::pair<Duration, uint64_t>;
  Slot enqueue(Duration delay, std::function<void()> callback);

  Duration uptime_{};
  uint64_t registered_ = 0;
  std::map<Slot, std::function<void()>> due_;
};

}  // namespace logbook::sim
