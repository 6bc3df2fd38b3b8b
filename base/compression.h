#pragma once

// A text as one zstd frame. What it shares with `prefix`, which may be empty, takes almost no room.

#include <string>
#include <string_view>

namespace logbook {

std::string compress(std::string_view text, std::string_view prefix);
// These throw Error::kCorrupt.
std::string decompress(std::string_view bytes, std::string_view prefix);
size_t decompressed_size(std::string_view bytes);

}  // namespace logbook
