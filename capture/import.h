#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "store/log.h"
#include "store/redaction.h"

namespace logbook {

struct ImportProgress {
  std::string file;
  uint64_t bytes_read = 0;   // of the file as it is stored, compressed or not
  uint64_t bytes_total = 0;  // 0 for a pipe
  uint64_t records = 0;      // added so far, from all files
};

struct ImportOptions {
  Redaction redaction;
  std::function<void(const ImportProgress&)> progress;  // called every megabyte or so
};

struct ImportTotals {
  uint64_t records = 0;     // added to the log
  uint64_t duplicates = 0;  // the log had them already
  uint64_t attributed = 0;  // changes that the log had, and that an audit log named the user of
  uint64_t skipped = 0;     // entries that change no object: bookmarks, audited reads
  // One line each, for a person: where a file was cut off, for one.
  std::vector<std::string> warnings;
};

// Reads captures, watch streams, lists, objects and audit logs: JSON or YAML, plain or under gzip
// or zstd. "-" is standard input. Throws Error, naming file, line and cause; what came before that
// line stays imported. `log` must be open for writing, and have no Journal.
ImportTotals import_files(Log& log, const std::vector<std::string>& files,
                          const ImportOptions& options = {});

// Throws as import_files would if one cannot be opened. Call it before making a data directory.
void check_readable(const std::vector<std::string>& files);

}  // namespace logbook
