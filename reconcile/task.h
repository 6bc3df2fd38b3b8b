#pragma once

#include <map>
#include <memory>
#include <vector>

#include "reconcile/agenda.h"
#include "reconcile/attempts.h"
#include "reconcile/engine.h"
#include "reconcile/events.h"
#include "reconcile/fence.h"
#include "reconcile/patience.h"
#include "reconcile/planner.h"
#include "reconcile/writes.h"

namespace logbook {

// What the engine's tasks share.
struct Workshop {
  Loop& loop;
  Journal& journal;
  const EngineOptions& options;
  const registry::Resolver& resolver;
  const Planner& planner;
  Agenda& agenda;
  LiveReads& reads;
  Writes& writes;
  Events& events;
  Patience& patience;
  // Takes up changed settings, which wakes every task.
  std::function<void()> refresh_settings;
  // A task's turn is over. This may destroy it.
  std::function<void(Agenda::Id)> end_turn;

  // The targets with a write under way, and who waits for each: a second write would conflict.
  std::map<ObjectKey, std::vector<Agenda::Id>> writing;
  // The uptime until which the API server has asked for quiet.
  Duration quiet_until{};
};

// One reconciler's care of one name. Each turn goes one way through these steps:
//
//   decide ──▶ choose ──▶ fence ──▶ decide again if the answers changed a read ──▶ send
//                 └──────────────── with nothing to confirm ────────────────────────┘
class Task {
 public:
  Task(Workshop& shop, Agenda::Id id, size_t reconciler, ObjectKey subject)
      : shop_(shop), id_(id), reconciler_(reconciler), subject_(std::move(subject)) {}

  void take_turn();

  size_t reconciler() const { return reconciler_; }
  const ObjectKey& subject() const { return subject_; }
  // Whether a retry or a registry's answer is still to come.
  bool unsettled() const { return retrying_ || attempts_.awaits_answer(); }

 private:
  using Claims = std::vector<Fence::Claim>;

  // The part of a task that exists only during its turn.
  struct Turn {
    Seq cause = 0;
    Seq decision = 0;
    Plan plan;
    std::optional<Duration> retry_at;
    int fences = 0;
    std::unique_ptr<Fence> fence;
    std::vector<Pending> requests;
    size_t unanswered = 0;
  };

  void decide();
  void advance(const Fence* passed);
  Claims choose();
  bool is_needed(const Action& action) const;
  bool is_due(const Action& action);
  void ask_registry(int index, const Action& action);
  void start_fence(Claims claims);
  void fenced();
  bool admit(const Fence::Claim& claim, const Fence* passed);
  void send(const Claims& claims);
  void answered(const Fence::Claim& claim, Outcome outcome, Duration pause);
  void fail(Seq decision, const Fence::Claim& claim, const Outcome& outcome, Duration pause);
  void warn();
  void finish();

  Seq log(Seq decision, int action, Outcome outcome);
  std::optional<ObjectKey> closed_namespace() const;

  Workshop& shop_;
  Agenda::Id id_;
  size_t reconciler_;
  ObjectKey subject_;

  Seq life_ = 0;  // Projection::Entry::born of the subject that the following are about
  int64_t generation_ = 0;
  Attempts attempts_;
  std::vector<Warning> warned_;
  bool retrying_ = false;
  Seq held_cause_ = 0;

  std::unique_ptr<Turn> turn_;
};

}  // namespace logbook
