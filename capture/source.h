#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "capture/splitter.h"
#include "capture/text_file.h"
#include "store/record.h"

namespace logbook::capture {

// An entry of a file, understood.
struct Item {
  enum class Kind {
    kRecord,    // of a logbook capture, with its number there
    kEvent,     // of a watch
    kSnapshot,  // an object alone, or in a list
    kAudit,
    kExpired,  // a watch's 410: what follows does not follow on
  };

  Kind kind = Kind::kEvent;
  Record record;
  Json audit;
  bool dated = false;  // whether record.time is from the entry itself
  uint64_t fingerprint = 0;
  uint64_t line = 0;
  size_t bytes = 0;
};

// One file's items, in order, with times that never decrease.
class Source {
 public:
  explicit Source(const std::string& path) : file_(path) {}

  // None at the end. Throws Error::kInvalid, naming file and line, once all before it is taken.
  const Item* peek();
  Item take();

  const TextFile& file() const { return file_; }
  uint64_t skipped() const { return skipped_; }
  // For a file that has ended: that it was cut off, or empty.
  std::optional<std::string> warning() const;
  Error error_at(uint64_t line, const Error& cause) const;

 private:
  bool read_item();
  std::optional<Item> understand(const Entry& entry);
  std::optional<Item> understand_record(const Entry& entry);

  TextFile file_;
  std::unique_ptr<Splitter> splitter_;
  std::deque<Item> ready_;
  std::optional<Error> failure_;
  bool ended_ = false;
  std::optional<Time> time_;
  uint64_t entries_ = 0;
  uint64_t skipped_ = 0;
  uint64_t running_hash_ = 0;
  std::map<uint64_t, uint64_t> repeats_;  // of records that are alike, at time_
};

}  // namespace logbook::capture
