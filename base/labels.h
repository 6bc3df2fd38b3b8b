#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "logbook/json.h"

namespace logbook {

// One term of a label selector, whether that was written as text or as matchExpressions.
struct LabelRequirement {
  std::string key;
  std::set<std::string> values;  // none: any value
  bool negated = false;
};

inline bool meets(const Json& labels, std::span<const LabelRequirement> requirements) {
  return std::ranges::all_of(requirements, [&](const LabelRequirement& each) {
    const bool found = labels.has(each.key) &&
                       (each.values.empty() || each.values.contains(labels[each.key].str()));
    return found != each.negated;
  });
}

}  // namespace logbook
