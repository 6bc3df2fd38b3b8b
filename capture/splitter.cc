#include "capture/splitter.h"

#include <algorithm>

#include "base/error.h"

namespace logbook::capture {

std::string_view Entry::member(std::string_view name) const {
  for (const auto& [key, value] : members) {
    if (key == name) return value;
  }
  return {};
}

std::unique_ptr<Splitter> Splitter::of(Pieces text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kSpace = " \t\r\n";
  std::string_view piece = text();
  if (piece.starts_with(kByteOrderMark)) piece.remove_prefix(kByteOrderMark.size());
  uint64_t line = 1;
  for (; !piece.empty() && piece.find_first_not_of(kSpace) == piece.npos; piece = text()) {
    line += std::ranges::count(piece, '\n');
  }
  const char first = piece.empty() ? '{' : piece[piece.find_first_not_of(kSpace)];
  Pieces all = [piece, rest = std::move(text)]() mutable {
    return piece.empty() ? rest() : std::exchange(piece, {});
  };
  return first == '{' || first == '[' ? json_splitter(std::move(all), line)
                                      : yaml_splitter(std::move(all), line);
}

void refuse_size() {
  throw Error(Error::kInvalid, "an entry is over the limit of {} MiB", kMaxEntryBytes >> 20);
}

}  // namespace logbook::capture
