#include "serving/reconcilers/settings/label_selector.h"

#include "base/error.h"
#include "serving/reconcilers/model/fields.h"

namespace logbook::serving {

std::string label_value(const Json& value) {
  return value.is_string() || value.is_null() ? value.str() : value.dump();
}

LabelSelector::LabelSelector(const Json& selector) {
  const Json& labels = selector["matchLabels"];
  const Json& expressions = selector["matchExpressions"];
  if (!(labels.is_null() || labels.is_object()) ||
      !(expressions.is_null() || expressions.is_array())) {
    throw Error(Error::kInvalid, "matchLabels must be a mapping, and matchExpressions a list");
  }
  for (const auto& [key, value] : labels.members()) {
    requirements_.push_back({.key = key, .values = {label_value(value)}});
  }
  for (const Json& each : expressions.items()) {
    const std::string& test = each["operator"].str();
    LabelRequirement requirement{.key = each["key"].str(),
                                 .negated = is_among(test, {"NotIn", "DoesNotExist"})};
    for (const Json& value : each["values"].items()) requirement.values.insert(label_value(value));
    const bool fits = requirement.values.empty() ? is_among(test, {"Exists", "DoesNotExist"})
                                                 : is_among(test, {"In", "NotIn"});
    if (requirement.key.empty() || !fits) {
      throw Error(Error::kInvalid,
                  "each expression needs a key, and the operator In or NotIn with values, or "
                  "Exists or DoesNotExist without");
    }
    requirements_.push_back(std::move(requirement));
  }
}

}  // namespace logbook::serving
