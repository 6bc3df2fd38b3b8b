#pragma once

#include <functional>
#include <map>

#include "reconcile/lane.h"

namespace logbook {

// Holds back statuses that say only "not yet", since the next one usually replaces them within a
// moment. The more are held, the longer the cluster is taking over each object and the dearer a
// needless write, so the longer they are held: a few as long as a pod takes to start, and none over
// half a minute.
class Debouncer {
 public:
  Debouncer(Loop& loop, std::function<void(TaskId)> on_expiry)
      : loop_(loop), on_expiry_(std::move(on_expiry)) {}

  // Whether the task's status should still wait. The first call starts the wait.
  bool holds(TaskId id);
  // The task has sent its status, or has none to hold any more.
  void forget(TaskId id);
  bool empty() const { return waiting_ == 0; }

 private:
  struct Hold {
    Duration since;
    Duration length;  // it never shrinks, since the last of a burst wait the longest
    bool expired = false;
  };

  void expire();

  Loop& loop_;
  std::function<void(TaskId)> on_expiry_;
  std::map<TaskId, Hold> holds_;
  size_t waiting_ = 0;  // how many have not expired
  Pending timer_;
};

}  // namespace logbook
