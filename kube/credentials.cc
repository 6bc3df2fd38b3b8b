#include "kube/credentials.h"

#include "base/error.h"
#include "base/logging.h"
#include "base/text.h"
#include "kube/api.h"
#include "kube/credential_files.h"

namespace logbook::kube {
namespace {

constexpr Duration kFileLifetime = 1s;
constexpr Duration kPluginTimeout = 2min;  // some wait for a login in a browser

}  // namespace

Credentials::Credentials(net::EventLoop& loop, const Config& config)
    : loop_(loop),
      config_(config),
      current_{std::make_shared<net::Transport>(config.transport), config.token} {}

bool Credentials::usable() const { return !config_.exec || loop_.now() < expiry_; }

const Credentials::Current& Credentials::current() {
  if (loop_.uptime() >= files_stale_at_) read_files();
  return current_;
}

void Credentials::refused(uint64_t generation) {
  files_stale_at_ = {};
  if (generation == current_.generation) expiry_ = {};
}

void Credentials::read_files() {
  files_stale_at_ = loop_.uptime() + kFileLifetime;
  const auto pem = [](const std::string& file, const std::string& otherwise) {
    return file.empty() ? otherwise : read_small_file(file, "client certificate or key");
  };
  try {
    if (!config_.token_file.empty()) current_.token = read_token_file(config_.token_file);
    use_certificate(pem(config_.certificate_file, current_.transport->certificate),
                    pem(config_.key_file, current_.transport->key));
  } catch (const Error& error) {
    // A file is often missing or empty for a moment while it is replaced.
    logging::debug("keeping the last credentials: {}", error.what());
  }
}

void Credentials::use_certificate(std::string certificate, std::string key) {
  if (certificate == current_.transport->certificate && key == current_.transport->key) return;
  auto transport = std::make_shared<net::Transport>(config_.transport);
  transport->certificate = std::move(certificate);
  transport->key = std::move(key);
  current_.transport = std::move(transport);
}

Pending Credentials::renew(std::function<void(const std::string&)> done) {
  const uint64_t id = next_waiter_++;
  waiters_.emplace(id, std::move(done));
  if (!std::exchange(running_, true)) {
    plugin_deadline_ = loop_.after(kPluginTimeout, [this] {
      tell_waiters("did not finish in " + format_duration(kPluginTimeout));
    });
    plugin_ = loop_.spawn(config_.exec->command, [this](const net::Exit& exit) {
      std::string failure;
      try {
        accept(exit);
      } catch (const Error& error) {
        failure = error.what();
      }
      tell_waiters(failure);
    });
  }
  return Pending([this, id] { waiters_.erase(id); });
}

// No message quotes the plugin's output, which may hold a secret.
void Credentials::accept(const net::Exit& exit) {
  if (!exit.failure.empty()) {
    const std::string& hint = config_.exec->install_hint;
    throw Error(Error::kUnauthenticated, "failed ({}){}{}", exit.failure,
                hint.empty() ? "" : "; its hint: ", printable(hint));
  }
  const Json printed = parse_or_null(exit.output);
  if (printed["apiVersion"].str() != config_.exec->api_version) {
    throw Error(Error::kUnauthenticated, "did not print an ExecCredential of {}",
                config_.exec->api_version);
  }
  const Json& status = printed["status"];
  const std::string& certificate = status["clientCertificateData"].str();
  const std::string& key = status["clientKeyData"].str();
  if (certificate.empty() != key.empty() || (key.empty() && status["token"].str().empty())) {
    throw Error(Error::kUnauthenticated, "printed neither a token nor a certificate with its key");
  }
  current_.token = header_value(status["token"].str(), "printed a token that");
  use_certificate(certificate, key);
  ++current_.generation;
  expiry_ = parse_time(status["expirationTimestamp"].str()).value_or(Time::max());
}

void Credentials::tell_waiters(const std::string& failure) {
  running_ = false;
  plugin_ = {};
  plugin_deadline_ = {};
  const std::string message =
      failure.empty() ? failure
                      : fmt::format("credential plugin {} {}",
                                    printable(config_.exec->command.argv.front()), failure);
  // One waiter may cancel another, or add one for the next run.
  const uint64_t end = next_waiter_;
  while (!waiters_.empty() && waiters_.begin()->first < end)
    waiters_.extract(waiters_.begin()).mapped()(message);
}

}  // namespace logbook::kube
