#pragma once

#include <thread>

#include "store/log.h"

namespace logbook::api {

// Keeps the gauge logbook_findings up to date, until the thread that is returned is destroyed.
std::jthread keep_findings_metric(const Log& log);

}  // namespace logbook::api
