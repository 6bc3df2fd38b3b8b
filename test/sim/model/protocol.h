#pragma once

// The model's HTTP side: paths, queries, pages and watch events.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/api.h"
#include "test/sim/model/server.h"

namespace logbook::sim {

// What a path names. A collection has no name, and a path that is not served has no kind.
struct Target {
  ObjectKey key;
  std::string subresource;
};
Target target_of(std::string_view path);

// A query parameter; empty if it is absent.
std::string parameter(const kube::Request& request, std::string_view name);

// Answers any request but a watch. `manager` stands for the user agent.
kube::Response serve(Server& server, const kube::Request& request, std::string_view manager);

// A position in the changes to one collection.
class Watch {
 public:
  Watch(const Storage& storage, const kube::Request& request);

  bool concerns(const ObjectKey& key) const { return in_scope(key, scope_.kind, scope_.ns); }
  const std::string& kind() const { return scope_.kind; }
  // After an ERROR event, nothing more comes.
  bool expired() const { return expired_; }

  // The events up to `moment` that have not been taken yet, each as one line.
  std::vector<std::string> take(Version moment);
  // Where the watch stands; none if it has not moved, or if bookmarks were not asked for.
  std::optional<std::string> bookmark() const;

 private:
  const Storage& storage_;
  ObjectKey scope_;
  Version start_;
  Version position_;
  bool bookmarks_;
  bool expired_ = false;
  std::vector<std::string> initial_;
};

}  // namespace logbook::sim
