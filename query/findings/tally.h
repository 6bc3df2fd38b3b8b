#pragma once

#include <array>
#include <set>

#include "query/findings.h"

namespace logbook::query {

// Counts the findings of the last hour in a growing log, at a cost that follows the new records
// rather than the log. It looks at a name once the patience has passed since it changed, at once if
// it or an owner was deleted, and again for as long as it has a finding.
class Tally {
 public:
  static constexpr Duration kWindow = 1h;
  static constexpr size_t kMostNamesAtOnce = 20'000;  // the rest wait for the next count

  // By Finding::Type.
  std::array<size_t, kFindingTypes.size()> count(const Reader& log, Time now);

 private:
  Seq ripe_ = 0;   // every change up to here has been looked at, a patience after it was made
  Seq fresh_ = 0;  // and every deletion up to here
  std::set<ObjectKey> suspects_;
};

}  // namespace logbook::query
