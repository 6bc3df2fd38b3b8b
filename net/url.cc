#include "net/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>

namespace logbook::net {
namespace {

class Parts {
 public:
  bool set(CURLUPart part, const std::string& text) {
    return curl_url_set(url_.get(), part, text.c_str(), 0) == CURLUE_OK;
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(url_.get(), part, &text, flags) != CURLUE_OK) return {};
    return std::unique_ptr<char, void (*)(void*)>(text, curl_free).get();
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> url_{curl_url(), curl_url_cleanup};
};

}  // namespace

bool Url::is_loopback() const {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "[::1]";
}

std::optional<Url> parse_url(const std::string& url, const std::string& reference) {
  Parts parts;
  if (!parts.set(CURLUPART_URL, url)) return std::nullopt;
  if (!reference.empty() && !parts.set(CURLUPART_URL, reference)) return std::nullopt;
  Url parsed{.scheme = parts.get(CURLUPART_SCHEME),
             .host = parts.get(CURLUPART_HOST),
             .port = parts.get(CURLUPART_PORT, CURLU_DEFAULT_PORT),
             .text = parts.get(CURLUPART_URL)};
  if (parsed.scheme != "http" && parsed.scheme != "https") return std::nullopt;
  return parsed;
}

std::string with_host(const std::string& url, const std::string& host) {
  Parts parts;
  const bool ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  const bool ok =
      parts.set(CURLUPART_URL, url) && parts.set(CURLUPART_HOST, ipv6 ? "[" + host + "]" : host);
  return ok ? parts.get(CURLUPART_URL) : url;
}

}  // namespace logbook::net
