#pragma once

#include <array>
#include <map>
#include <utility>

#include "query/findings.h"

namespace logbook::query {

// Counts the findings of the last hour in a growing log, and those that still stand. It reads each
// record once, when it is older than the patience, and examines only the names that look suspect.
class Tally {
 public:
  static constexpr Duration kWindow = 1h;

  // By Finding::Type.
  std::array<size_t, kFindingTypes.size()> count(const Reader& log, Time now);

 private:
  Seq read_to_ = 0;
  std::map<std::pair<Finding::Type, ObjectKey>, Time> found_;
};

}  // namespace logbook::query
