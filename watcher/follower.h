#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/backoff.h"
#include "kube/watch.h"
#include "watcher/auditor.h"
#include "watcher/coverage.h"
#include "watcher/lister.h"
#include "watcher/selection.h"

namespace logbook {

// Follows one collection.
//
//   kListing ──▶ kWatching ──▶ kWaiting ──▶ kProbing ──▶ kWatching ...
//       ▲                         │            │
//       └──── the cursor is of no use any more ┘
//
// A list ends with its hole and only then its cursor, so a crash can repeat a hole but not hide
// one.
class Follower {
 public:
  // What all followers share. The callbacks must not destroy a follower.
  struct Context {
    Loop& loop;
    kube::Api& api;
    Journal& journal;
    CoverageBook& coverage;
    Duration watch_term;
    Duration audit_interval;
    std::function<void()> changed;                 // caught_up() or health() may have
    std::function<void(const Follower&)> rewound;  // its versions went backwards
  };

  enum class Health {
    kWell,
    kFailing,    // several tries in a row have failed
    kForbidden,  // 403
    kNotFound,   // 404
  };

  Follower(Context& context, net::Slots& slots, Target target);

  const Target& target() const { return target_; }
  Health health() const { return health_; }
  bool caught_up() const { return caught_up_; }  // at any time so far
  // When the log was last known to be complete; nothing before the first list.
  std::optional<Time> complete_at() const;

  // Records a break in the resource versions, then lists again and trusts the list.
  void rewind(const std::string& reason);

 private:
  enum class State { kListing, kProbing, kWatching, kWaiting };

  // One watch request.
  struct Stream {
    Duration started{};
    std::string present;   // the server's version just before
    bool current = false;  // it has brought all up to `present`, as far as can be told
  };

  void step(State state, Duration wait = {});
  State resume_state() const {
    return cursor_.resource_version.empty() ? State::kListing : State::kProbing;
  }

  void list();
  void record_page(std::vector<Observation> items);
  void finish_list(const Lister::Snapshot& snapshot, Time started);
  void probed(const kube::Response& response);
  void watch();
  void record_events(std::span<const std::string_view> lines);
  void watch_ended(const kube::Response& response);

  void await_quiet();
  void reach_present();
  void fail(const kube::Response& response);
  void report(Health health, const kube::Response& response);
  void audit_failed(bool log_is_ahead);
  void lose_cursor(std::string reason);

  const kube::Collection& collection() const { return target_.collection; }
  Duration spread(Duration whole) const;

  Context& context_;
  const Target target_;
  State state_ = State::kWaiting;
  Cursor cursor_;    // with no version, the next step is a list
  std::string gap_;  // if not empty, the reason for the hole that the next list ends
  Stream stream_;
  std::string unreadable_at_;     // the cursor after which a line could not be read
  std::vector<size_t> disowned_;  // the fingerprints of heads from before a rewind, sorted
  bool suspect_ = false;          // there is cause to audit as soon as the watch is current

  bool caught_up_ = false;
  Health health_ = Health::kWell;
  int failures_ = 0;
  Backoff backoff_;
  Backoff refused_backoff_;

  Lister lister_;
  Auditor auditor_;
  Pending work_;
  Pending quiet_;
};

}  // namespace logbook
