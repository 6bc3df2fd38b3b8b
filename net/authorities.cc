#include "net/authorities.h"

#include <absl/strings/str_split.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace logbook::net {

std::string environment_authorities() {
  std::set<std::filesystem::path> files;
  if (const char* file = std::getenv("SSL_CERT_FILE")) files.emplace(file);
  const char* folders = std::getenv("SSL_CERT_DIR");
  const std::vector<std::string> names =
      absl::StrSplit(folders == nullptr ? "" : folders, ':', absl::SkipEmpty());
  for (const std::string& folder : names) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      if (entry.is_regular_file(ignored)) files.insert(std::filesystem::canonical(entry, ignored));
    }
  }
  std::string all;
  for (const auto& file : files) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    if (text.view().find("-----BEGIN CERTIFICATE") != std::string_view::npos)
      all += text.str() + "\n";
  }
  return all;
}

}  // namespace logbook::net
