#include "query/outages/symptoms.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/outages/pods.h"
#include "query/readiness.h"
#include "query/scheme.h"

namespace logbook::query {
namespace {

using enum OutageType;

constexpr size_t kLongestMessageBytes = 1024;
// The kubelet forgets a container's crashes after it has run this long.
constexpr Duration kBackOffReset = 10min;
// Bounds on how long a restarted container must run to have recovered.
constexpr Duration kShortestProof = 10s;
constexpr Duration kLongestProof = 5min;

bool is_one_of(const Json& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word.str()) > 0;
}

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

std::optional<Time> time_in(const Json& value) { return parse_time(value.str()); }

std::string message_in(const Json& holder) {
  const absl::string_view message = absl::StripAsciiWhitespace(holder["message"].str());
  return std::string(truncated({message.data(), message.size()}, kLongestMessageBytes));
}

// From anything with a reason and a message: a condition, a container's state, an Event.
Symptom quote(OutageType type, const Json& holder, std::optional<Time> since) {
  Symptom symptom{type, holder["reason"].str(), message_in(holder), since};
  if (!symptom.message.empty()) {
    symptom.summary += (symptom.summary.empty() ? "" : ": ") + symptom.message;
  }
  return symptom;
}

Symptom quote_condition(OutageType type, const Json& condition) {
  return quote(type, condition, time_in(condition["lastTransitionTime"]));
}

Symptom as_terminal(Symptom symptom) {
  symptom.terminal = true;
  return symptom;
}

// The runtime says this when the limit is too low even to set the container up.
bool runtime_ran_out_of_memory(const Json& holder) {
  return mentions(holder["message"].str(), "OOM-killed");
}

// One container's status, with what its pod says of it.
class Container {
 public:
  Container(const Object& pod, const Json& status, bool init)
      : pod_(pod), status_(status), init_(init) {}

  std::optional<Symptom> symptom() const {
    const Json& waiting = status_["state"]["waiting"];
    if (is_one_of(waiting["reason"],
                  {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
                   "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"})) {
      return quote(kImagePull, waiting, unready_since());
    }
    if (is_one_of(waiting["reason"], {"CreateContainerConfigError", "CreateContainerError"})) {
      return quote(kCannotStart, waiting, unready_since());
    }
    return crash();
  }

  std::string exit() const {
    const Json& end = last_end();
    if (end.is_null()) return "";
    const std::string message = message_in(end);
    return fmt::format("{}container {}: {} (exit {}){}{}", init_ ? "init " : "",
                       status_["name"].str(), end["reason"].str(), end["exitCode"].integer(),
                       message.empty() ? "" : ": ", message);
  }
  bool failed() const { return status_["state"]["terminated"]["exitCode"].integer() != 0; }

 private:
  const Json& spec() const {
    const Json& list = pod_.spec()[init_ ? "initContainers" : "containers"];
    const auto found = std::ranges::find(list.items(), status_["name"],
                                         [](const Json& each) { return each["name"]; });
    return list.at(found - list.items().begin());
  }
  // Whether it is meant to go on running, so that even exit code 0 is a crash.
  bool runs_for_ever() const {
    if (init_) return spec()["restartPolicy"] == "Always";
    return !runs_to_completion(pod_);
  }
  bool finished() const {
    return status_["state"].has("terminated") && !failed() && !runs_for_ever();
  }
  const Json& last_end() const {
    const bool just_ended = status_["state"].has("terminated") && !finished();
    return status_[just_ended ? "state" : "lastState"]["terminated"];
  }
  std::optional<Time> unready_since() const {
    const Json& ready = condition(pod_.json(), "Ready");
    return ready["status"] == "False" ? time_in(ready["lastTransitionTime"]) : std::nullopt;
  }

  std::optional<Symptom> crash() const {
    const Json& state = status_["state"];
    const Json& end = last_end();
    const std::optional<Time> ended = time_in(end["finishedAt"]);
    // A container that could not be started at all is said to have started in 1970.
    const Time started = time_in(end["startedAt"]).value_or(Time());
    const Duration ran = ended && started > Time() ? *ended - started : Duration();
    const int64_t restarts = status_["restartCount"].integer();

    const bool oom = end["reason"] == "OOMKilled" || runtime_ran_out_of_memory(end);
    const bool backing_off = state["waiting"]["reason"] == "CrashLoopBackOff";
    // These reasons stand for a node that was restarted, not for the container's own failure.
    const bool crashed =
        !end.is_null() && !is_one_of(end["reason"], {"Unknown", "ContainerStatusUnknown"});
    const bool again = restarts + (&end == &state["terminated"] ? 1 : 0) >= 2;
    if (!oom && !backing_off && !(crashed && again && ran < kBackOffReset)) return std::nullopt;

    Symptom symptom{oom ? kOomKill : kCrashLoop, exit(), message_in(end), ended};
    if (end.is_null()) symptom = quote(kCrashLoop, state["waiting"], unready_since());
    const std::string& limit = spec()["resources"]["limits"]["memory"].str();
    if (oom && !limit.empty()) symptom.summary += fmt::format(", at a limit of {}", limit);
    if (restarts > 0) symptom.summary += fmt::format(", restart {}", restarts);
    if (backing_off && !end.is_null()) symptom.summary += ", CrashLoopBackOff";
    if (ended && unready_since() && *ended - *unready_since() < 1min) {
      symptom.since = std::min(*ended, *unready_since());
    }
    if (state.has("running") || finished()) {
      symptom.running_since = time_in(state[finished() ? "terminated" : "running"]["startedAt"]);
      symptom.proven = symptom.running_since.value_or(Time()) +
                       std::clamp(2 * ran, kShortestProof, kLongestProof);
    }
    symptom.terminal = pod_.spec()["restartPolicy"] == "Never";
    return symptom;
  }

  const Object& pod_;
  const Json& status_;
  bool init_;
};

std::vector<Container> containers_of(const Object& pod) {
  std::vector<Container> all;
  for (const Json& each : pod.status()["initContainerStatuses"].items()) {
    all.emplace_back(pod, each, true);
  }
  for (const Json& each : pod.status()["containerStatuses"].items()) {
    all.emplace_back(pod, each, false);
  }
  return all;
}

// A pod that the cluster took off its node, or that the node turned away. An eviction that someone
// asked for, as in a drain, is a change and no outage.
std::optional<Symptom> removal_of(const Object& pod) {
  const Json& status = pod.status();
  const Json& disruption = condition(pod.json(), "DisruptionTarget");
  const std::optional<Time> since = time_in(disruption["lastTransitionTime"]);
  if (status["reason"] == "Evicted") return as_terminal(quote(kEvicted, status, since));
  if (disruption["status"] == "True" &&
      is_one_of(disruption["reason"],
                {"TerminationByKubelet", "PreemptionByScheduler", "DeletionByTaintManager"})) {
    return as_terminal(quote(kEvicted, disruption, since));
  }
  if (status["phase"] == "Failed" && status["message"].str().starts_with("Pod was rejected")) {
    return as_terminal(quote(kCannotStart, status, pod.created()));
  }
  return std::nullopt;
}

std::vector<Symptom> pod_symptoms(const Object& pod) {
  if (std::optional<Symptom> removal = removal_of(pod)) return {std::move(*removal)};
  // How a container ends when it is told to stop says nothing of its health.
  if (pod.terminating()) return {};
  const Json& scheduled = condition(pod.json(), "PodScheduled");
  if (scheduled["status"] == "False" && scheduled["reason"] == "Unschedulable") {
    const std::string& message = scheduled["message"].str();
    const bool no_claim = mentions(message, "persistentvolumeclaim \"");
    return {quote_condition(no_claim ? kCannotStart : kUnschedulable, scheduled)};
  }
  std::vector<Symptom> found;
  for (const Container& container : containers_of(pod)) {
    std::optional<Symptom> symptom = container.symptom();
    if (!symptom) continue;
    const auto same = std::ranges::find(found, symptom->type, &Symptom::type);
    if (same == found.end()) {
      found.push_back(std::move(*symptom));
    } else if (same->running_since && (!symptom->running_since || symptom->proven > same->proven)) {
      *same = std::move(*symptom);
    }
  }
  return found;
}

std::optional<Symptom> condition_symptom(const std::string& kind, const Json& each) {
  const bool is_true = each["status"] == "True";
  if (kind == "Node") {
    if (each["type"] == "Ready" && !is_true) return quote_condition(kNodeNotReady, each);
  } else if (kind == "Job.batch") {
    if (each["type"] == "Failed" && is_true) return as_terminal(quote_condition(kJobFailed, each));
  } else if (each["type"] == "ReplicaFailure") {
    if (is_true && each["reason"] == "FailedCreate") return quote_condition(kCannotStart, each);
  } else if (each["status"] == "False") {
    if (each["type"] == "Progressing" && each["reason"] == "ProgressDeadlineExceeded") {
      return quote_condition(kRolloutFailed, each);
    }
    if (each["type"] == "Ready" && !each["reason"].str().empty() &&
        each["reason"] == kind_info(kind).image_missing_reason) {
      return as_terminal(quote_condition(kImagePull, each));
    }
  }
  return std::nullopt;
}

}  // namespace

bool shows_symptoms(const std::string& kind) {
  return kind == "Pod" || kind == "Node" || makes_pods(kind) || kind == "Rollout.argoproj.io" ||
         !kind_info(kind).image_missing_reason.empty();
}

std::vector<Symptom> symptoms_of(const std::string& kind, const Object& object) {
  if (kind == "Pod") return pod_symptoms(object);
  std::vector<Symptom> found;
  if (object.terminating()) return found;
  for (const Json& each : object.status()["conditions"].items()) {
    if (auto symptom = condition_symptom(kind, each)) found.push_back(std::move(*symptom));
  }
  return found;
}

std::optional<Symptom> symptom_in_event(const Object& event) {
  Json said = event.json();
  if (!said.has("message")) said.set("message", event.json()["note"]);
  if (said["type"] != "Warning" ||
      !is_one_of(said["reason"], {"FailedMount", "FailedAttachVolume", "FailedMapVolume",
                                  "FailedCreatePodSandBox", "FailedCreate"})) {
    return std::nullopt;
  }
  return quote(runtime_ran_out_of_memory(said) ? kOomKill : kCannotStart, said,
               time_in(said["firstTimestamp"]));
}

bool is_held_up(const std::string& kind, const Object& subject) {
  const Json& status = subject.status();
  if (subject.terminating()) return false;
  if (kind == "Pod") {
    const auto creating = [](const Json& container) {
      return is_one_of(container["state"]["waiting"]["reason"],
                       {"ContainerCreating", "PodInitializing"});
    };
    return status["phase"] == "Pending" &&
           std::ranges::all_of(status["initContainerStatuses"].items(), creating) &&
           std::ranges::all_of(status["containerStatuses"].items(), creating);
  }
  if (kind == "StatefulSet.apps") {
    return status["replicas"].integer() < subject.spec()["replicas"].integer(1);
  }
  if (kind == "DaemonSet.apps") {
    // Its controller writes no status in a pass that fails.
    return status["observedGeneration"].integer() < subject.generation() ||
           status["currentNumberScheduled"].integer() < status["desiredNumberScheduled"].integer();
  }
  return kind == "Job.batch" && status["active"].integer() == 0 && status["conditions"].empty();
}

bool has_recovered(const std::string& kind, const Object& workload, Time since) {
  const Json& status = workload.status();
  if (!makes_pods(kind)) return is_ready(workload);
  if (kind == "CronJob.batch") return time_in(status["lastSuccessfulTime"]) > since;
  if (kind == "Job.batch") return condition(workload.json(), "Complete")["status"] == "True";
  if (kind == "DaemonSet.apps") {
    return status["numberReady"].integer() >= status["desiredNumberScheduled"].integer();
  }
  return status["readyReplicas"].integer() >= workload.spec()["replicas"].integer(1);
}

std::string exit_of(const Object& pod) {
  const std::vector<Container> containers = containers_of(pod);
  const auto failed = std::ranges::find_if(containers, &Container::failed);
  return failed == containers.end() ? "" : failed->exit();
}

}  // namespace logbook::query
