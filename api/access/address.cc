#include "api/access/address.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <netinet/in.h>

#include <cstdint>

#include "base/error.h"
#include "base/text.h"

namespace logbook::access {

Address Address::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  int port = 0;
  if (colon == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(text.substr(colon + 1)), &port) || port < 0 ||
      port > UINT16_MAX || bracketed != (host.find(':') != std::string_view::npos)) {
    throw Error(Error::kInvalid,
                "\"{}\" is not an address: write HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080",
                printable(text));
  }
  return {host.empty() ? "0.0.0.0" : std::string(host), port};
}

std::string Address::text() const {
  return absl::StrContains(host, ':') ? fmt::format("[{}]:{}", host, port)
                                      : fmt::format("{}:{}", host, port);
}

bool Address::is_loopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  in6_addr v6{};
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

void require_private(const Address& address, const Tls& tls) {
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    throw Error(Error::kInvalid, "TLS needs both --tls-cert-file and --tls-private-key-file");
  }
  if (!address.is_loopback() && !tls.enabled()) {
    throw Error(Error::kInvalid,
                "{} is not a loopback address, and history leaves this machine only over TLS: "
                "give --tls-cert-file and --tls-private-key-file, or listen on 127.0.0.1",
                printable(address.text()));
  }
}

}  // namespace logbook::access
