#pragma once

#include <string>

#include "net/http.h"

namespace logbook::net {

// Asks AWS STS at `url` for a role's keys, in return for a service account's token. With no
// `session_name`, the session is named for logbook.
HttpRequest assume_role_request(std::string url, const std::string& role_arn,
                                const std::string& session_name, const std::string& token);

}  // namespace logbook::net
