#pragma once

#include <absl/strings/str_join.h>

#include "base/logging.h"
#include "test/kube/scripted_api.h"
#include "test/store/fixture.h"
#include "watcher/watcher.h"

namespace logbook {

inline const Resource kPods{"Pod", "v1", "pods", true, {"po"}};

// A Watcher on a real Journal, whose API server is the test.
class WatcherTest : public StoreTest {
 protected:
  WatcherTest() {
    logging::configure(logging::Level::kOff, logging::Format::kText);
    log = Log::open(directory, Log::Mode::kWrite, env);
    journal = std::make_unique<Journal>(*log, [this] { return loop.now(); });
  }

  void start(WatcherOptions given = {.selection = {.required = {{kPods}}}, .required_only = true}) {
    watcher.reset();
    watcher.emplace(loop, api, *journal, std::move(given));
  }

  ScriptedApi::Call& get(const Resource& resource = kPods) {
    return api.next("GET " + resource.path());
  }
  ScriptedApi::Call& stream(const Resource& resource = kPods) {
    return api.next("WATCH " + resource.path());
  }

  static Json page(int version, Json::Array items = {}, const std::string& token = "") {
    return {{"metadata", {{"resourceVersion", std::to_string(version)}, {"continue", token}}},
            {"items", Json::array(std::move(items))}};
  }
  // Answers the next list or probe of pods.
  void list(int version, Json::Array items = {}, const std::string& token = "") {
    get().answer_with(page(version, std::move(items), token));
  }
  // Opens the watch, and lets it settle.
  void settle(const Resource& resource = kPods) {
    stream(resource).send("");
    loop.run_for(1s);
  }
  void follow(int version, Json::Array items = {}) {
    start(), list(version, std::move(items)), settle();
  }
  void expire() { stream().send("ERROR", status(410, "too old")); }

  // The log in the notation of brief(), with the Coverage records spelled out.
  std::string story() const {
    std::vector<std::string> words;
    for (const Record& record : all_records(*log->read())) {
      static constexpr std::array kStates{"followed", "hole", "dropped"};
      const auto* coverage = record.as<Coverage>();
      words.push_back(!coverage           ? brief(record)
                      : coverage->rewound ? "rewound"
                                          : kStates.at(static_cast<size_t>(coverage->state)));
    }
    return absl::StrJoin(words, " ");
  }

  sim::Loop loop;
  ScriptedApi api{loop};
  std::optional<Watcher> watcher;
};

}  // namespace logbook
