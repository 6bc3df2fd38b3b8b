#pragma once

// JSON over HTTP to gRPC, for any method of the public API:
//
//   POST /logbook.v1.SERVICE/METHOD, with the request in protobuf's JSON form
//
// The answer has one message a line. A failure is {"error": {"code", "message"}}: with a matching
// HTTP status if no message came before it, and otherwise as the last line.

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "api/http/listener.h"
#include "base/error.h"

namespace grpc {
class Channel;
}

namespace logbook::web {

class Bridge {
 public:
  static constexpr std::string_view kPrefix = "/logbook.v1.";

  explicit Bridge(std::shared_ptr<grpc::Channel> channel) : channel_(std::move(channel)) {}

  // Throws Error if there is no such method, or the body is not its request.
  http::Response call(const http::Request& request, const std::string& token) const;
  // Cancels the calls under way and any that follow.
  void stop() { stopping_ = true; }

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::atomic<bool> stopping_ = false;
};

http::Response failure(const Error& error);

}  // namespace logbook::web
