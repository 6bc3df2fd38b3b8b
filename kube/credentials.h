#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "kube/config.h"

namespace logbook::kube {

// Keeps a Config's credentials fresh: it reads their files again, and runs their plugin.
class Credentials {
 public:
  struct Current {
    std::shared_ptr<const net::Transport> transport;
    std::string token;
    uint64_t generation = 0;
  };

  Credentials(net::EventLoop& loop, const Config& config);

  // Whether current() may be used. If not, renew() first.
  bool usable() const;
  const Current& current();
  // Runs the plugin, once for all who are waiting. `done` gets what went wrong, or nothing.
  Pending renew(std::function<void(const std::string& failure)> done);
  // The server answered 401 to these.
  void refused(uint64_t generation);

 private:
  void read_files();
  void accept(const net::Exit& exit);
  void tell_waiters(const std::string& failure);
  void use_certificate(std::string certificate, std::string key);

  net::EventLoop& loop_;
  const Config& config_;
  Current current_;
  Duration files_stale_at_{};  // an uptime
  Time expiry_;                // of what the plugin gave

  bool running_ = false;
  Pending plugin_;
  Pending plugin_deadline_;
  std::map<uint64_t, std::function<void(const std::string&)>> waiters_;
  uint64_t next_waiter_ = 0;
};

}  // namespace logbook::kube
