#pragma once

#include <vector>

#include "cli/command.h"

namespace logbook::cli {

// Every command, in the order in which help lists them.
std::vector<Command> commands();

// objects.cc
Command history_command();
Command get_command();
Command diff_command();
Command blame_command();
Command search_command();
// causes.cc
Command timeline_command();
Command why_command();
// verdicts.cc
Command findings_command();
Command replay_command();
Command shadow_command();
// captures.cc
Command export_command();
Command import_command();
// upkeep.cc
Command serve_command();
Command status_command();
Command backup_command();
Command restore_command();
Command verify_command();
// completion.cc
Command completion_command();

}  // namespace logbook::cli
