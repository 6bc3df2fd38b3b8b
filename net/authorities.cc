#include "net/authorities.h"

#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace logbook::net {
namespace {

// Many images point these variables at the system's own store. That is trusted anyway, and parsing
// all of it for each connection would hold the loop up.
std::vector<std::string> paths_in(const char* variable, const char* system_path) {
  const char* value = std::getenv(variable);
  std::vector<std::string> paths =
      absl::StrSplit(value == nullptr ? "" : value, ':', absl::SkipEmpty());
  std::erase_if(paths, [&](const std::string& path) {
    std::error_code ignored;
    return system_path != nullptr && std::filesystem::equivalent(path, system_path, ignored);
  });
  return paths;
}

}  // namespace

std::string environment_authorities() {
  const curl_version_info_data& system = *curl_version_info(CURLVERSION_NOW);
  std::set<std::filesystem::path> files;
  for (const std::string& file : paths_in("SSL_CERT_FILE", system.cainfo)) files.emplace(file);
  for (const std::string& folder : paths_in("SSL_CERT_DIR", system.capath)) {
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
