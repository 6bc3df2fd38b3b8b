#pragma once

#include <map>
#include <memory>
#include <vector>

#include "reconcile/attempts.h"
#include "reconcile/debouncer.h"
#include "reconcile/engine.h"
#include "reconcile/events.h"
#include "reconcile/fence.h"
#include "reconcile/planner.h"
#include "reconcile/work_queue.h"
#include "reconcile/writes.h"

namespace logbook {

// What the engine's tasks share.
struct EngineContext {
  Loop& loop;
  Journal& journal;
  const EngineOptions& options;
  const Planner& planner;
  WorkQueue& queue;
  LiveReads& reads;
  Writes& writes;
  Events& events;
  Debouncer& debouncer;
  // Takes up changed settings, which wakes every task.
  std::function<void()> refresh_settings;
  // A task's turn is over. This may destroy it.
  std::function<void(TaskId)> end_turn;

  // The targets with a write under way, and who waits for each: a second write would conflict.
  std::map<ObjectKey, std::vector<TaskId>> writing;
  // The uptime until which the API server has asked for quiet.
  Duration quiet_until{};
};

void count_fault(const std::string& reconciler);

// One reconciler with one subject. Each of its turns goes one way through these steps:
//
//   decide ──▶ choose ──▶ fence ──▶ decide again if the answers changed a read ──▶ send
//                 └──────────────── with nothing to confirm ────────────────────────┘
class Task {
 public:
  Task(EngineContext& engine, TaskId id, size_t reconciler, ObjectKey subject)
      : engine_(engine), id_(id), reconciler_(reconciler), subject_(std::move(subject)) {}

  // Only a turn in the lane for retries sends what has failed before.
  void take_turn(bool retry);

  size_t reconciler() const { return reconciler_; }
  const ObjectKey& subject() const { return subject_; }
  bool has_had_turn() const { return has_had_turn_; }
  // Whether a retry or an effect's answer is still to come.
  bool unsettled() const { return retrying_ || attempts_.awaits_answer(); }

 private:
  using Steps = std::vector<Fence::Step>;

  // The part of a task that exists only during its turn.
  struct Turn {
    bool retry = false;
    Seq cause = 0;
    Seq decision = 0;
    Plan plan;
    bool faulted = false;
    std::optional<Duration> retry_at;
    int fences = 0;
    std::unique_ptr<Fence> fence;
    std::vector<Pending> requests;
    size_t unanswered = 0;
  };

  void decide();
  void note_fault(const Reconciler& reconciler, const std::string& fault);
  void advance(const Fence* passed);
  Steps choose();
  bool is_needed(const Action& action) const;
  bool is_due(const Action& action);
  void start_fence(Steps steps);
  void fenced();
  bool admit(const Fence::Step& step, const Fence* passed);
  void send(const Steps& steps);
  void perform(const Fence::Step& step);
  void answered(const Fence::Step& step, Outcome outcome, Duration pause);
  void fail(Seq decision, const Fence::Step& step, const Outcome& outcome, Duration pause);
  void warn();
  void finish();

  Seq log(Seq decision, int action, Outcome outcome);
  std::optional<ObjectKey> closed_namespace(const std::string& name) const;

  EngineContext& engine_;
  TaskId id_;
  size_t reconciler_;
  ObjectKey subject_;

  bool has_had_turn_ = false;

  Seq life_ = 0;  // Projection::Entry::born of the subject that the following are about
  int64_t generation_ = 0;
  Attempts attempts_;
  std::vector<Warning> warned_;
  std::string fault_;  // of the last pass
  Backoff fault_backoff_{200ms, 30s};
  bool retrying_ = false;
  Seq held_cause_ = 0;

  std::unique_ptr<Turn> turn_;
};

}  // namespace logbook
