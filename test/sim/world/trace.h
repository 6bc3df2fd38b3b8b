#pragma once

// One line each for a run's trace.

#include <string>

#include "store/record.h"
#include "test/sim/model/storage.h"

namespace logbook::sim {

std::string describe(const Change& change);
std::string describe(const Record& record);

}  // namespace logbook::sim
