#pragma once

#include <string>

namespace logbook::net {

// The certificates in SSL_CERT_FILE and in the files of SSL_CERT_DIR, as PEM. As in Go, and unlike
// in OpenSSL, those files may have any names. The system's own are left out.
std::string environment_authorities();

}  // namespace logbook::net
