#include "reconcile/pure/packed_text.h"

#include <bit>

#include "base/compression.h"

namespace logbook {
namespace {

// A shorter text is mostly names and UIDs, which are its own.
constexpr size_t kMinPackedBytes = 512;
// A text that shrinks less than this is of another sort than its base, and takes its place.
constexpr size_t kMinShrinkage = 4;

}  // namespace

std::string PackedText::unpack() const { return base ? decompress(bytes, *base) : bytes; }

PackedText TextPacker::pack(const std::string& kind, std::string text) {
  if (text.size() < kMinPackedBytes) return {.bytes = std::move(text)};
  auto& base = bases_[{kind, static_cast<int>(std::bit_width(text.size()))}];
  std::string bytes = base ? compress(text, *base) : "";
  if (!base || bytes.size() * kMinShrinkage > text.size()) {
    base = std::make_shared<const std::string>(std::move(text));
    bytes = compress(*base, *base);
  }
  bytes.shrink_to_fit();
  return {base, std::move(bytes)};
}

}  // namespace logbook
