#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "store/reader.h"

namespace rocksdb {
class Env;
}

namespace logbook {

// A data directory. A Journal is its only writer.
class Log {
 public:
  enum class Mode {
    kWrite,  // creates the directory if it is absent or empty, and locks it
    kRead,   // changes nothing, and works beside a running writer
  };

  // Throws, having changed nothing, if the directory is locked, foreign or from a newer version.
  // Tests give an `env` that lives in memory or that fails.
  static std::unique_ptr<Log> open(const std::string& directory, Mode mode,
                                   rocksdb::Env* env = nullptr);
  virtual ~Log() = default;

  // Any thread may call this. The Reader must not outlive the Log.
  virtual std::unique_ptr<Reader> read() const = 0;
};

}  // namespace logbook
