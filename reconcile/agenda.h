#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/loop.h"
#include "reconcile/pure/projection.h"

namespace logbook {

// Which task runs next. A task is one reconciler's care of one subject, known here by a number.
//
// A task is woken by a topic that it listens to, by its alarm, or by name. Waking it twice runs it
// once; waking it while it runs makes it run again. The lowest rank goes first.
class Agenda {
 public:
  using Id = uint64_t;

  // `on_ready` is called whenever a task joins the queue.
  Agenda(Loop& loop, std::function<void()> on_ready)
      : loop_(loop), on_ready_(std::move(on_ready)) {}

  Id add(Seq rank);
  void remove(Id id);

  void listen(Id id, std::vector<Topic> topics);  // in place of those before
  void publish(const std::vector<Topic>& topics, Seq cause);
  void wake(Id id, Seq cause);
  void set_alarm(Id id, std::optional<Duration> delay);

  // Marks the first queued task as running, until finish().
  std::optional<Id> start_next();
  // Of a running task: whether it was woken since it started, or since this was last asked.
  bool take_wake(Id id);
  void finish(Id id);
  Seq cause(Id id) const { return tasks_.at(id).cause; }

  size_t queued() const { return queue_.size(); }
  size_t running() const { return running_; }

 private:
  struct Task {
    Seq rank = 0;
    Seq cause = 0;  // the latest
    bool woken = false;
    bool running = false;
    std::vector<Topic> topics;  // sorted
    Pending alarm;
  };

  Loop& loop_;
  std::function<void()> on_ready_;
  std::unordered_map<Id, Task> tasks_;
  std::unordered_map<Topic, std::vector<Id>> listeners_;
  std::set<std::pair<Seq, Id>> queue_;
  size_t running_ = 0;
  Id last_id_ = 0;
};

}  // namespace logbook
