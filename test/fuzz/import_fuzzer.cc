// Any bytes, as a file to import.

#include <sys/mman.h>

#include "test/capture/round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  const std::string fault = logbook::fault_in_importing({data, size}, path);
  if (!fault.empty()) throw std::logic_error(fault);
  return 0;
}
