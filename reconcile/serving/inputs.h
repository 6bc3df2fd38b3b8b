#pragma once

#include <vector>

#include "reconcile/pure/input.h"
#include "reconcile/serving/serving.h"

namespace logbook::serving {

// The kinds that the reconcilers read, each cut down to what they read of it.
std::vector<Input> inputs(const Options& options);

}  // namespace logbook::serving
