#include "kube/credential_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace logbook::kube {
namespace {

constexpr size_t kMaxFileBytes = 16 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

std::string read_small_file(const std::string& path, std::string_view what) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  std::string text;
  std::array<char, 4096> block{};
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (text.size() > kMaxFileBytes) {
      throw Error(Error::kInvalid, "{} {} is larger than {} MiB: check that it is the right file",
                  what, printable(path), kMaxFileBytes >> 20);
    }
  }
  if (!file || std::ferror(file.get())) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(Error::kInvalid, "cannot read {} {} ({}): check the path and its permissions", what,
                printable(path), cause);
  }
  return text;
}

std::string header_value(std::string_view text, std::string_view what) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string value(text);
  absl::StripAsciiWhitespace(&value);
  if (std::ranges::any_of(value, absl::ascii_iscntrl)) {
    throw Error(Error::kInvalid,
                "{} has a line break or control character in it: write it as one line of UTF-8",
                what);
  }
  return value;
}

std::string read_token_file(const std::string& path) {
  const std::string what = "token file " + printable(path);
  std::string token = header_value(read_small_file(path, "token file"), what);
  if (token.empty()) throw Error(Error::kInvalid, "{} is empty: put a bearer token in it", what);
  return token;
}

}  // namespace logbook::kube
