#pragma once

#include "cli/run_options.h"

namespace logbook::cli {

// Checks the options and the cluster, then records, and controls if asked, until SIGINT or SIGTERM.
void run_process(const RunOptions& options);

}  // namespace logbook::cli
