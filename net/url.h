#pragma once

#include <optional>
#include <string>

namespace logbook::net {

struct Url {
  std::string scheme;
  std::string host;  // an IPv6 address is in brackets
  std::string port;  // the scheme's own if none was written
  std::string text;  // the whole, in its normal form

  std::string origin() const { return scheme + "://" + host + ":" + port; }
  bool is_loopback() const;
};

// An http or https URL. With a `reference`, the URL that a link or redirect to it from there means.
std::optional<Url> parse_url(const std::string& url, const std::string& reference = {});

// `url` with another host.
std::string with_host(const std::string& url, const std::string& host);

}  // namespace logbook::net
