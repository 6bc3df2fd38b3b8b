#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "base/error.h"
#include "kube/api.h"
#include "test/sim/model/loop.h"

namespace logbook {

// A stand-in for an API server, whose every answer the test gives by hand.
class ScriptedApi final : public kube::Api {
 public:
  struct Call {
    std::string query(std::string_view name) const {
      const auto found =
          std::ranges::find(request.query, name, [](auto& pair) { return pair.first; });
      return found == request.query.end() ? "" : found->second;
    }
    void answer(kube::Response response) {
      open = false;
      handlers.ended(std::move(response));
    }
    void answer_with(const Json& body) { answer({200, body.dump()}); }
    void send(const std::string& line) {
      if (handlers.opened) std::exchange(handlers.opened, nullptr)();
      const std::vector<std::string_view> lines{line};
      if (!line.empty()) handlers.lines(lines);
    }
    void send(const char* type, const Json& object) {
      send(Json{{"type", type}, {"object", object}}.dump());
    }

    kube::Request request;
    kube::StreamHandlers handlers;
    // "GET /api/v1/pods", "WATCH /api/v1/pods"
    std::string text;
    bool open = true;
  };

  explicit ScriptedApi(sim::Loop& loop) : loop_(loop) {}

  Pending send(kube::Request request, std::function<void(kube::Response)> done) override {
    return stream(std::move(request), {.ended = std::move(done)});
  }
  Pending stream(kube::Request request, kube::StreamHandlers handlers) override {
    const char* verb = handlers.lines                         ? "WATCH"
                       : request.method == kube::Method::kGet ? "GET"
                                                              : "WRITE";
    std::string text = fmt::format("{} {}", verb, request.path);
    Call& call =
        calls_.emplace_back(Call{std::move(request), std::move(handlers), std::move(text)});
    return Pending([&call] { call.open = false; });
  }

  // The unanswered call that is `text`, or null.
  Call* find(const std::string& text) {
    const auto found = std::ranges::find_if(
        calls_, [&](const Call& call) { return call.open && call.text == text; });
    return found == calls_.end() ? nullptr : &*found;
  }
  // Lets time pass until there is one.
  Call& next(const std::string& text) {
    if (find(text) || loop_.run_until([&] { return find(text) != nullptr; }, 13h))
      return *find(text);
    throw Error(Error::kNotFound, "there was no {}", text);
  }
  size_t unanswered() const { return std::ranges::count_if(calls_, &Call::open); }

 private:
  sim::Loop& loop_;
  std::deque<Call> calls_;
};

inline Json status(int code, const std::string& message) {
  return {{"kind", "Status"}, {"code", code}, {"message", message}};
}

}  // namespace logbook
