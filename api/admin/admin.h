#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace logbook::admin {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7449";

// Serves /healthz, /readyz and /metrics from its own threads until it is destroyed. It asks for no
// token, so it may listen anywhere and must never be told anything about an object.
class Server {
 public:
  // Starts out not ready. Throws Error if it cannot listen.
  explicit Server(std::string_view address);
  ~Server();

  const std::string& address() const;  // with the port that was bound

  // Any thread may call these.
  void set_ready();
  void set_not_ready(std::string reason);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace logbook::admin
