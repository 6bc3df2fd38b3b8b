#include "base/version.h"

namespace logbook {

std::string_view version() { return LOGBOOK_VERSION; }

}  // namespace logbook
