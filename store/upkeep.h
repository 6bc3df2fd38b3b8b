#pragma once

#include <future>
#include <optional>

#include "base/backoff.h"
#include "store/directory.h"
#include "store/retention.h"
#include "store/writer.h"

namespace logbook::store {

// Looks after the disk: it decides when retention runs, and when to try a failed disk again.
class Upkeep {
 public:
  Upkeep(Directory& directory, Retention retention)
      : directory_(directory), retention_(retention) {}

  // For a working disk. Tells the writer of any failure.
  void tend(Writer& writer, Time now);
  // For a failed one. Returns true once the database is open again, with room to write.
  bool mend(Time now);
  // Waits for the round of retention that is under way.
  void await() const;

 private:
  bool busy() const;
  std::optional<Error> finish_round();  // returns its failure, if any
  // The most that the log may take, by the operator's limit and the disk's.
  Trim size_limit(uint64_t bytes) const;
  bool overdue(Time now) const;
  void start(const Trim& goal);

  Directory& directory_;
  const Retention retention_;
  Backoff backoff_{1s, 8s};
  Time retry_at_ = Time::min();
  bool reopened_ = false;
  // The log's size and last epoch at the last round. Until either moves on, another is no use.
  uint64_t tried_bytes_ = 0;
  Seq tried_epoch_ = 0;
  std::future<void> round_;  // last, so that it ends before the rest goes
};

}  // namespace logbook::store
