#pragma once

// Cuts a stream of JSON or YAML into its objects, holding one at a time.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/text_file.h"

namespace logbook::capture {

// An API server accepts a request of 3 MiB. Indentation and audit envelopes need the rest.
inline constexpr size_t kMaxEntryBytes = 32 << 20;

// A JSON object at the top of a stream, or an item of a list there. It may not be valid, and
// whoever uses it must parse it. Its text lasts until the splitter's next call.
struct Entry {
  std::string_view text;
  std::vector<std::pair<std::string_view, std::string_view>> members;
  // What its list says that it is, since a server's list items do not say so themselves.
  std::string listed_kind;
  std::string listed_api_version;

  std::string_view member(std::string_view name) const;  // empty if absent
};

class Splitter {
 public:
  // For JSON if the text starts as JSON does, and otherwise for YAML.
  static std::unique_ptr<Splitter> of(Pieces text);
  virtual ~Splitter() = default;

  // Nothing at the end, or at a cut. Throws Error::kInvalid.
  virtual std::optional<Entry> next() = 0;
  // Call first when the last entry made no sense. Returns whether its bounds were a guess, in which
  // case next() finds them properly.
  virtual bool take_back() { return false; }
  // Call next. Returns whether that is because the stream was cut
  // off, and throws if its syntax is at fault.
  virtual bool blame_syntax() = 0;

  // Where the last entry, the cut or the error is.
  uint64_t line() const { return line_; }
  bool cut_off() const { return cut_off_; }

 protected:
  uint64_t line_ = 1;
  bool cut_off_ = false;
};

std::unique_ptr<Splitter> json_splitter(Pieces text, uint64_t first_line = 1);
std::unique_ptr<Splitter> yaml_splitter(Pieces text, uint64_t first_line);

[[noreturn]] void refuse_size();

}  // namespace logbook::capture
