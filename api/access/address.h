#pragma once

#include <string>
#include <string_view>

namespace logbook::access {

struct Address {
  std::string host;  // an IPv6 address has no brackets here
  int port = 0;      // 0 takes any free one

  // "127.0.0.1:7448", "[::1]:7448", "localhost:7448", or ":7448" for every IPv4 interface.
  // Throws Error::kInvalid.
  static Address parse(std::string_view text);
  std::string text() const;
  // Judged from the text alone: of all names, only "localhost" counts.
  bool is_loopback() const;
};

// PEM files. Both are empty for plain text.
struct Tls {
  std::string cert_file;
  std::string key_file;

  bool enabled() const { return !cert_file.empty() || !key_file.empty(); }
};

// Throws Error::kInvalid unless history may be served there: on loopback, or else over TLS.
void require_private(const Address& address, const Tls& tls);

}  // namespace logbook::access
