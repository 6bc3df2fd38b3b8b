#include "query/outages/pods.h"

#include <algorithm>

#include "query/changes/lookup.h"
#include "query/kinds.h"
#include "query/readiness.h"

namespace logbook::query {
namespace {

constexpr size_t kMostPods = 32;
constexpr size_t kMostOwnersVisited = 256;

}  // namespace

bool makes_pods(const std::string& kind) {
  return kind == "Deployment.apps" || kind == "ReplicaSet.apps" || kind == "StatefulSet.apps" ||
         kind == "DaemonSet.apps" || kind == "Job.batch" || kind == "CronJob.batch" ||
         kind == "ReplicationController";
}

const Json& pod_template(const Object& object) {
  const Json& spec = object.spec();
  if (spec.has("containers")) return object.json();
  return (spec.has("jobTemplate") ? spec["jobTemplate"]["spec"] : spec)["template"];
}

bool runs_to_completion(const Object& pod) {
  const Json& policy = pod.spec()["restartPolicy"];
  return policy == "Never" || policy == "OnFailure";
}

bool selects(const Json& selector, const Json& labels) {
  return std::ranges::all_of(selector.members(),
                             [&](const auto& term) { return labels[term.key] == term.value; });
}

bool is_ready(const Object& object) {
  return condition(object.json(), "Ready")["status"] == "True";
}

std::vector<Object> pods_of(const Reader& log, const std::string& uid, Seq at) {
  std::vector<Object> pods;
  std::vector<std::string> owners{uid};
  for (size_t next = 0; next < std::min(owners.size(), kMostOwnersVisited); ++next) {
    for (const ObjectKey& key : log.children_of(owners[next], {at, at})) {
      if (pods.size() == kMostPods) return pods;
      if (key.kind == "Pod") {
        if (std::optional<Object> pod = living(log, key, at)) pods.push_back(std::move(*pod));
      } else if (!is_event(key.kind)) {
        const std::optional<Record> record = log.state(key, at, Reader::Objects::kWithout);
        if (record) owners.push_back(record->as<Observation>()->uid);
      }
    }
  }
  return pods;
}

std::string last_event_message(const Reader& log, const Object& pod, std::string_view reason,
                               Seq at) {
  Seq newest = 0;
  std::string message;
  for (const ObjectKey& key : log.children_of(pod.uid(), {at, at})) {
    const std::optional<Record> record = is_event(key.kind) ? log.state(key, at) : std::nullopt;
    if (!record || record->seq < newest) continue;
    const Object event = object_of(*record);
    if (event.json()["reason"].str() != reason) continue;
    newest = record->seq;
    message = event.json()[event.json().has("note") ? "note" : "message"].str();
  }
  return message;
}

}  // namespace logbook::query
