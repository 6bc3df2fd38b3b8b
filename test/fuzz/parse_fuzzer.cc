// Any bytes, as a file to parse. With no log to open, it runs far faster than import_fuzzer.

#include <sys/mman.h>

#include <fstream>

#include "capture/source.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << std::string_view(data, size);
  try {
    logbook::capture::Source source(path);
    while (source.peek() != nullptr) source.take();
  } catch (const logbook::Error& error) {
    if (std::string_view{error.what()}.find('\n') != std::string_view::npos) throw;
  }
  return 0;
}
