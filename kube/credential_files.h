#pragma once

#include <string>
#include <string_view>

namespace logbook::kube {

// The whole of a small file. Throws Error::kInvalid, calling the file `what`.
std::string read_small_file(const std::string& path, std::string_view what);

// `text` without the white space around it. Throws Error::kInvalid, without quoting it, unless it
// is fit for an HTTP header.
std::string header_value(std::string_view text, std::string_view what);

std::string read_token_file(const std::string& path);

}  // namespace logbook::kube
