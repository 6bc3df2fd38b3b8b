#pragma once

// Texts in little memory. Objects of one kind are much alike, so most are kept as their difference
// from one that is kept whole.

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace logbook {

struct PackedText {
  std::string unpack() const;

  std::shared_ptr<const std::string> base;  // none if `bytes` is the text itself
  std::string bytes;
};

class TextPacker {
 public:
  PackedText pack(const std::string& kind, std::string text);

 private:
  // By kind and by the bit width of their size, so that no base is twice as long as its text.
  std::map<std::pair<std::string, int>, std::shared_ptr<const std::string>> bases_;
};

}  // namespace logbook
