#pragma once

#include <optional>

#include "test/sim/world/users.h"

namespace logbook::sim {

// The first way in which the cluster is not yet as its users asked, allowing for what they have
// put in the way themselves.
std::optional<Violation> unconverged(const Storage& truth, const Users& users,
                                     const StandIns& stand_ins);

}  // namespace logbook::sim
