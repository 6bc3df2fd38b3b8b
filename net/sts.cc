#include "net/sts.h"

#include <fmt/core.h>

#include "base/resource.h"

namespace logbook::net {

HttpRequest assume_role_request(std::string url, const std::string& role_arn,
                                const std::string& session_name, const std::string& token) {
  return {.method = "POST",
          .url = std::move(url),
          .headers = {"Content-Type: application/x-www-form-urlencoded"},
          .body = fmt::format("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}"
                              "&RoleSessionName={}&WebIdentityToken={}",
                              url_escaped(role_arn),
                              url_escaped(session_name.empty() ? "logbook" : session_name),
                              url_escaped(token))};
}

}  // namespace logbook::net
