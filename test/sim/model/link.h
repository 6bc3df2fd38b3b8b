#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "kube/api.h"
#include "test/sim/model/loop.h"
#include "test/sim/model/server.h"

namespace logbook::sim {

// What becomes of one request, or of the start of one stream.
struct Fate {
  Duration there = 1ms;  // until it reaches the server, even if its sender has gone by then
  Duration back = 1ms;
  // Given instead of the server's answer, and then `back` counts from the sending: the request may
  // land after its sender was told that it failed. Code 0 is a broken connection.
  std::optional<kube::Response> answer;
  bool arrives = true;  // if not, it has no effect, and `answer` must be set

  Duration round_trip() const { return answer ? back : there + back; }
};

// One client's network path to a Server, with every fault that such a path can have.
// It must outlive the requests sent through it.
class Link final : public kube::Api {
 public:
  Link(Loop& loop, Server& server, std::string user_agent = "logbook");
  ~Link() override;

  Pending send(kube::Request request, std::function<void(kube::Response)> done) override;
  Pending stream(kube::Request request, kube::StreamHandlers handlers) override;

  // Streams of this kind, open now or later, deliver nothing until they are released.
  void hold(const std::string& kind);
  void release(const std::string& kind);
  // Breaks the open streams of this kind.
  void cut(const std::string& kind);

  // Asked as each request leaves.
  std::function<Fate(const kube::Request&)> fate = [](const kube::Request&) { return Fate(); };
  // How long the next events of a stream take.
  std::function<Duration()> lag = [] { return 1ms; };
  // Told of each request but a watch, at the moment when the server has dealt with it.
  std::function<void(const kube::Request&, const kube::Response&)> served;

 private:
  class Stream;

  Loop& loop_;
  Server& server_;
  std::string user_agent_;
  std::set<std::string> held_;
  uint64_t opened_ = 0;
  std::map<uint64_t, std::shared_ptr<Stream>> streams_;
};

}  // namespace logbook::sim
