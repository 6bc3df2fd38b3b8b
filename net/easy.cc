#include "net/easy.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/text.h"
#include "net/descriptors.h"
#include "net/url.h"

namespace logbook::net {
namespace {

constexpr long kConnectTimeoutSeconds = 10;
// Below the minute after which load balancers drop an idle connection, often without a word.
constexpr long kMaxIdleSeconds = 45;
constexpr long kKeepAliveSeconds = 15;
constexpr long kUploadBufferBytes = 16 << 10;  // the least that libcurl takes

template <typename List>
void append(List& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

void set_pem(CURL* easy, CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  if (!pem.empty()) curl_easy_setopt(easy, option, &blob);
}

bool is_tls_failure(CURLcode result, std::string_view text) {
  // Under TLS 1.3 a server's refusal of our certificate comes after the handshake, as an alert.
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR ||
         result == CURLE_SSL_CERTPROBLEM || result == CURLE_SSL_CACERT_BADFILE ||
         (result == CURLE_RECV_ERROR && text.find(" alert ") != std::string_view::npos);
}

}  // namespace

Easy::Easy(HttpRequest request) : request_(std::move(request)) {
  static const Transport defaults;
  const Transport& transport = request_.transport ? *request_.transport : defaults;
  curl_easy_setopt(get(), CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(get(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(get(), CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(get(), CURLOPT_MAXAGE_CONN, kMaxIdleSeconds);
  curl_easy_setopt(get(), CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(get(), CURLOPT_TCP_KEEPIDLE, kKeepAliveSeconds);
  curl_easy_setopt(get(), CURLOPT_TCP_KEEPINTVL, kKeepAliveSeconds);
  curl_easy_setopt(get(), CURLOPT_UPLOAD_BUFFERSIZE, kUploadBufferBytes);
  set_route(transport);
  set_tls(transport);
  set_message();
}

ConnectionPool make_connection_pool() {
  ConnectionPool pool(curl_share_init(), curl_share_cleanup);
  curl_share_setopt(pool.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  return pool;
}

void Easy::multiplex(ConnectionPool pool) {
  pool_ = std::move(pool);
  curl_easy_setopt(get(), CURLOPT_SHARE, pool_.get());
  curl_easy_setopt(get(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2TLS});
  // Without TLS it would wait for another request's answer to learn that there is no HTTP/2.
  curl_easy_setopt(get(), CURLOPT_PIPEWAIT, request_.url.starts_with("https:") ? 1L : 0L);
}

void Easy::set_message() {
  for (const std::string& header : request_.headers) append(headers_, header);
  if (const std::optional<AwsSigning>& aws = request_.aws) {
    curl_easy_setopt(get(), CURLOPT_AWS_SIGV4,
                     ("aws:amz:" + aws->region + ":" + aws->service).c_str());
    curl_easy_setopt(get(), CURLOPT_USERNAME, aws->keys.id.c_str());
    curl_easy_setopt(get(), CURLOPT_PASSWORD, aws->keys.secret.c_str());
    if (!aws->keys.session_token.empty()) {
      append(headers_, "X-Amz-Security-Token: " + aws->keys.session_token);
    }
  }
  // Some versions of libcurl would sign a header that is given only to be left out.
  if (!request_.aws) append(headers_, "Expect:");
  curl_easy_setopt(get(), CURLOPT_HTTPHEADER, headers_.get());
  if (request_.method == "GET") return;
  if (request_.method == "HEAD") {
    curl_easy_setopt(get(), CURLOPT_NOBODY, 1L);
    return;
  }
  curl_easy_setopt(get(), CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  curl_easy_setopt(get(), CURLOPT_POSTFIELDSIZE_LARGE,
                   static_cast<curl_off_t>(request_.body.size()));
  curl_easy_setopt(get(), CURLOPT_POSTFIELDS, request_.body.data());
  // libcurl sends a request again when a reused connection closes without answering, though the
  // server may have acted on it.
  const curl_prereq_callback only_once = [](void* sends, char*, char*, int, int) {
    return ++*static_cast<int*>(sends) == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  curl_easy_setopt(get(), CURLOPT_PREREQFUNCTION, only_once);
  curl_easy_setopt(get(), CURLOPT_PREREQDATA, &sends_);
}

void Easy::set_route(const Transport& transport) {
  const std::optional<Url> url = parse_url(request_.url);
  if (url && url->scheme == "https" && !transport.server_name.empty()) {
    request_.url = with_host(request_.url, transport.server_name);
    append(connect_to_, "::" + url->host + ":" + url->port);
    append(headers_, "Host: " + url->host + ":" + url->port);
    curl_easy_setopt(get(), CURLOPT_CONNECT_TO, connect_to_.get());
  }
  curl_easy_setopt(get(), CURLOPT_URL, request_.url.c_str());
  curl_easy_setopt(get(), CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(get(), CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (!transport.proxy.empty() || transport.direct || (url && url->is_loopback())) {
    curl_easy_setopt(get(), CURLOPT_PROXY, transport.proxy.c_str());
    curl_easy_setopt(get(), CURLOPT_NOPROXY, "");
  }
}

void Easy::set_tls(const Transport& transport) {
  const bool use_system = !transport.insecure && (transport.ca.empty() || transport.system_ca_too);
  if (!use_system) curl_easy_setopt(get(), CURLOPT_CAPATH, nullptr);
  // The system's bundle is parsed whole for each connection; its folder is read as needed.
  char* folder = nullptr;
  curl_easy_getinfo(get(), CURLINFO_CAPATH, &folder);
  if (!use_system || folder != nullptr) curl_easy_setopt(get(), CURLOPT_CAINFO, nullptr);
  if (transport.insecure) {
    curl_easy_setopt(get(), CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(get(), CURLOPT_SSL_VERIFYHOST, 0L);
  }
  set_pem(get(), CURLOPT_CAINFO_BLOB, transport.ca);
  set_pem(get(), CURLOPT_SSLCERT_BLOB, transport.certificate);
  set_pem(get(), CURLOPT_SSLKEY_BLOB, transport.key);
}

int Easy::status() const {
  long code = 0;
  curl_easy_getinfo(get(), CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

HttpResponse Easy::response(CURLcode result) const {
  if (sends_ > 1) return {.body = "the connection closed before the answer came"};
  if (result != CURLE_OK) {
    if (const auto limit = exhausted_descriptor_limit()) {
      return {.body = fmt::format("logbook has used all of its {} file descriptors; raise the hard "
                                  "limit (ulimit -n), or follow fewer namespaces",
                                  *limit)};
    }
    const std::string_view cause = error_.front() != 0 ? error_.data() : curl_easy_strerror(result);
    return {.body = printable(cause), .tls_failed = is_tls_failure(result, cause)};
  }
  HttpResponse response{.code = status()};
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(get(), CURLH_HEADER, -1, header)) != nullptr) {
    response.headers.emplace(absl::AsciiStrToLower(header->name), header->value);
  }
  return response;
}

}  // namespace logbook::net
