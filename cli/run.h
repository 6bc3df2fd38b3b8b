#pragma once

#include "cli/command.h"

namespace logbook::cli {

Command run_command();

}  // namespace logbook::cli
