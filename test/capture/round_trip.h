#pragma once

#include <fstream>
#include <string>

#include "base/error.h"
#include "capture/export.h"
#include "capture/import.h"
#include "test/store/memory_env.h"

namespace logbook {

inline std::string exported(const Log& log, const CaptureScope& scope = {}) {
  std::string text;
  export_capture(*log.read(), scope, [&](std::string_view line) {
    text.append(line) += '\n';
    return true;
  });
  return text;
}

// Whatever `input` is, import takes it or refuses it in one line, and leaves a sound log whose
// export survives another import. Returns what went wrong, if anything. It writes to `path`.
inline std::string fault_in_importing(std::string_view input, const std::string& path) {
  const auto env = memory_env();
  const auto first = Log::open("/first", Log::Mode::kWrite, env.get());
  try {
    std::ofstream(path, std::ios::binary) << input;
    import_files(*first, {path});
  } catch (const Error& error) {
    const std::string_view text = error.what();
    const bool fit = error.code() == Error::kInvalid && text.find('\n') == text.npos;
    if (!fit) return "a bad refusal: " + std::string(text);
  }
  first->verify();
  const std::string capture = exported(*first);
  std::ofstream(path, std::ios::binary) << capture;
  const auto second = Log::open("/second", Log::Mode::kWrite, env.get());
  import_files(*second, {path});
  return exported(*second) == capture ? "" : "the export changed on its way round: " + capture;
}

}  // namespace logbook
