#pragma once

#include <cstdint>
#include <optional>

#include "test/sim/world/safeguards.h"
#include "test/sim/world/world.h"

namespace logbook::sim {

// One run, which is a function of its arguments: a storm of users and faults, then calm, in which
// the cluster must converge and come to rest. With `tracing`, every step is printed.
std::optional<Violation> simulate(uint64_t seed, const Safeguard& removed, bool tracing);

}  // namespace logbook::sim
