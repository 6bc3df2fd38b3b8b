#pragma once

#include <string>
#include <vector>

#include "base/labels.h"

namespace logbook::serving {

// Kubernetes' matchLabels and matchExpressions. One with neither matches everything.
class LabelSelector {
 public:
  // Throws Error::kInvalid, naming what is wrong.
  explicit LabelSelector(const Json& selector);

  bool matches(const Json& labels) const { return meets(labels, requirements_); }

 private:
  std::vector<LabelRequirement> requirements_;
};

// A label's value from YAML, where `true` and `1` need no quotes.
std::string label_value(const Json& value);

}  // namespace logbook::serving
