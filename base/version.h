#pragma once

#include <string_view>

namespace logbook {

std::string_view version();  // "0.1.0"

}  // namespace logbook
