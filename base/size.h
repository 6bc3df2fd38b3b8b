#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace logbook {

// A size as Kubernetes writes it: "1500", "500M", "1.5Gi". A final B is allowed.
std::optional<uint64_t> parse_bytes(std::string_view text);

}  // namespace logbook
