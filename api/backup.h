#pragma once

#include <functional>
#include <string>

#include "store/log.h"

namespace logbook::api {

// Gets a path within the copy and that file's next bytes. Returns whether to go on.
using PieceVisitor = std::function<bool(const std::string& file, std::string data)>;

// Makes a checkpoint under `scratch_directory`, gives out its files piece by piece, and removes it.
void stream_backup(const Log& log, const std::string& scratch_directory, const PieceVisitor& visit);

// Removes the checkpoints that a process left there when it was killed.
void remove_abandoned_backups(const std::string& scratch_directory);

}  // namespace logbook::api
