#include "base/size.h"

#include <re2/re2.h>

#include <cmath>
#include <string>

namespace logbook {

std::optional<uint64_t> parse_bytes(std::string_view text) {
  static const RE2 size(R"((\d{1,18}(?:\.\d+)?)(?:([kKMGT])(i?))?B?)");
  double number = 0;
  std::string prefix;
  std::string binary;
  if (!RE2::FullMatch(std::string(text), size, &number, &prefix, &binary)) return std::nullopt;
  const size_t power = prefix.empty() ? 0 : 1 + std::string_view("kKMMGGTT").find(prefix) / 2;
  const double bytes = number * std::pow(binary.empty() ? 1000 : 1024, power);
  if (bytes >= 1e18) return std::nullopt;
  return static_cast<uint64_t>(bytes);
}

}  // namespace logbook
