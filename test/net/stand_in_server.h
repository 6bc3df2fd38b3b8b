#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "net/event_loop.h"

namespace logbook {

// Runs the loop until `done`, and throws rather than hang.
inline void await(net::EventLoop& loop, const std::function<bool()>& done) {
  const Pending limit =
      loop.after(2min, [] { throw Error(Error::kUnavailable, "the test is stuck"); });
  loop.run_until(done);
}

// What `start` passes to the callback that it is given.
template <typename Result, typename Start>
Result result_of(net::EventLoop& loop, const Start& start) {
  std::optional<Result> result;
  const Pending work = start([&](Result given) { result = std::move(given); });
  await(loop, [&] { return result.has_value(); });
  return *result;
}

inline void pass_time(net::EventLoop& loop, Duration span) {
  result_of<bool>(loop, [&](auto done) { return loop.after(span, [done] { done(true); }); });
}

inline std::string http_reply(int code, const std::string& body = "",
                              const std::string& headers = "") {
  return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", code, body.size(), headers,
                     body);
}

// A stand-in for an HTTP server, on loopback and on the test's own loop. It sends whatever bytes
// it is told to, so it can misbehave.
class StandInServer {
 public:
  explicit StandInServer(net::EventLoop& loop) : loop_(loop) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_.fd, generic, size) != 0 || listen(listener_.fd, SOMAXCONN) != 0 ||
        getsockname(listener_.fd, generic, &size) != 0) {
      throw Error(Error::kUnavailable, "cannot listen on loopback");
    }
    host = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    url = "http://" + host;
    listener_.waiting = loop.on_socket(listener_.fd, {.read = true}, [this](auto) {
      wait_on(peers_.emplace_back(accept4(listener_.fd, nullptr, nullptr, SOCK_CLOEXEC)));
      ++connections;
    });
  }

  // These two act on the connection of the latest request.
  void send(const std::string& bytes) {
    latest_->output += bytes;
    wait_on(*latest_);
  }
  void hang_up() { shutdown(latest_->fd, SHUT_RDWR); }

  size_t open_connections() const { return peers_.size(); }

  std::string host;
  std::string url;
  std::function<std::string(const std::string& request)> answer = [](auto&) {
    return http_reply(200);
  };
  std::vector<std::string> requests;  // each whole: first line, headers and body
  int connections = 0;

 private:
  struct Socket {
    explicit Socket(int opened) : fd(opened) {}
    ~Socket() {
      waiting = {};
      close(fd);
    }
    int fd;
    std::string input;
    std::string output;
    Pending waiting;
  };

  void wait_on(Socket& peer) {
    peer.waiting = {};
    peer.waiting = loop_.on_socket(
        peer.fd, {.read = true, .write = !peer.output.empty()},
        [this, &peer](net::EventLoop::Ready ready) {
          if (ready.read) return receive(peer);
          peer.output.erase(
              0, std::max<ssize_t>(write(peer.fd, peer.output.data(), peer.output.size()), 0));
          wait_on(peer);
        });
  }

  void receive(Socket& peer) {
    constexpr char kTlsHandshake = 0x16;
    std::string block(1 << 16, '\0');
    const ssize_t size = read(peer.fd, block.data(), block.size());
    if (size <= 0 || (peer.input.empty() && block.front() == kTlsHandshake)) {
      peers_.remove_if([&](const Socket& other) { return &other == &peer; });
      return;
    }
    const size_t head = peer.input.append(block, 0, size).find("\r\n\r\n");
    const size_t length = peer.input.find("Content-Length: ");
    const size_t body = length < head ? std::strtoul(&peer.input[length + 16], nullptr, 10) : 0;
    if (head == std::string::npos || peer.input.size() < head + 4 + body) return;
    latest_ = &peer;
    send(answer(requests.emplace_back(std::exchange(peer.input, {}))));
  }

  net::EventLoop& loop_;
  Socket listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::list<Socket> peers_;
  Socket* latest_ = nullptr;
};

}  // namespace logbook
