#include "query/outages/scene.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "query/changes/lookup.h"
#include "query/outages/pods.h"
#include "query/scheme.h"

namespace logbook::query {
namespace {

using Relation = Lead::Relation;

constexpr size_t kMostLeads = 2000;
// What is deleted for longer than this before an outage is no longer looked for by its kind.
constexpr Duration kLongestAbsence = 1h;
// A pod is replaced within its grace period.
constexpr Duration kLongestReplacement = 1min;
// A pod that has run this long before it fails has shown that it can run.
constexpr Duration kLongRun = 10min;

class Survey {
 public:
  Survey(const Reader& log, const Outage& outage)
      : log_(log),
        outage_(outage),
        incident_(outage.first()),
        ns_(incident_.object().key.ns),
        at_(settled_position(log, incident_.onset)),
        scene_{incident_.type(), incident_.onset, incident_.seq, incident_.symptom.message} {}

  Scene take() && {
    using enum OutageType;
    scene_.was_serving = !incident_.former_pods.empty();
    scene_.has_pods = !is(kNoEndpoints) || !outage_.selected.empty();
    for (const Identity& each : incident_.lineage) add(each.key, Relation::kOwner, "");
    for (const Identity& each : outage_.lost) add_with_owners(each.key);
    for (const Identity& each : outage_.selected) add_with_owners(each.key);
    const Identity& subject = outage_.selected.empty() ? incident_.object() : outage_.selected[0];
    const std::optional<Object> object = version_of(subject.key, std::max(at_, incident_.seq));
    if (!object || pod_template(*object).is_null()) return std::move(scene_);
    pod_ = pod_template(*object);
    date(*object);

    add_used();
    if (is(kCannotStart)) add_admission();
    if (is(kUnschedulable)) add_each("Node", Relation::kNode, "the pod could not go on it");
    if (is(kEvicted)) add({"Node", "", incident_.node}, Relation::kNode, "the pod was on it");
    if (is(kCannotStart) || is(kUnschedulable)) add_autoscalers();
    if (is(kOomKill) || is(kUnschedulable)) {
      add_each("LimitRange", Relation::kSurrounding, "it gives pods their default resources");
    }
    if (is(kCrashLoop) || is(kJobFailed) || is(kRolloutFailed) || is(kNoEndpoints)) {
      add_surroundings();
    }
    if (subject.key.kind == "Pod" && incident_.lineage.size() > 1) add_predecessors();
    return std::move(scene_);
  }

 private:
  using Test = std::function<bool(const Object&)>;

  bool is(OutageType type) const { return scene_.type == type; }
  bool says(std::string_view words) const {
    return scene_.message.find(words) != std::string::npos;
  }
  std::string account() const {
    const std::string& name = pod_["spec"]["serviceAccountName"].str();
    return name.empty() ? "default" : name;
  }

  // Also of an object that has been deleted.
  std::optional<Object> version_of(const ObjectKey& key, Seq at) const {
    const std::optional<Record> record = log_.state(key, at);
    return record ? std::optional(object_of(*record)) : std::nullopt;
  }

  void add(const ObjectKey& key, Relation relation, std::string tie) {
    if (key.name.empty() || scene_.leads.size() == kMostLeads ||
        std::ranges::count(scene_.leads, key, &Lead::key) > 0) {
      return;
    }
    scene_.leads.push_back({key, relation, std::move(tie)});
  }

  void add_with_owners(const ObjectKey& key) {
    add(key, Relation::kOwner, "");
    if (const std::optional<Object> object = version_of(key, at_)) {
      for (const Owner& owner : owners_of(log_, *object, at_)) add(owner.key, Relation::kOwner, "");
    }
  }

  // Each object of the kind that passes the test, as it is or as it was a while before.
  void add_each(const std::string& kind, Relation relation, const std::string& tie,
                const Test& test = {}) {
    const bool namespaced = kind != "Node" && !kind.ends_with("admissionregistration.k8s.io");
    const Span span{log_.position_at(scene_.onset - kLongestAbsence), at_};
    log_.names({kind, namespaced ? ns_ : ""}, span, [&](const ObjectKey& key) {
      if (!test || passes(key, span, test)) add(key, relation, tie);
      return scene_.leads.size() < kMostLeads;
    });
  }

  bool passes(const ObjectKey& key, Span span, const Test& test) const {
    const std::optional<Record> last = log_.state(key, span.to);
    if (!last || test(object_of(*last))) return last.has_value();
    const std::optional<Record> before =
        last->seq > span.from ? log_.previous(*last) : std::nullopt;
    return before && test(object_of(*before));
  }

  void date(const Object& subject) {
    const bool made_from_template =
        subject.key().kind == "Pod" || subject.key().kind == "Job.batch";
    if (made_from_template && incident_.lineage.size() > 1) scene_.made = subject.created() + 1s;
    if (subject.key().kind == "Pod" && scene_.onset - subject.created() > kLongRun &&
        subject.status()["phase"] != "Pending") {
      scene_.proven = subject.created() + 1s;
    }
    // A StatefulSet's good pod is gone by the time that the bad one is made.
    const Time before = std::min(scene_.made, scene_.onset);
    const std::string& owner =
        (outage_.selected.empty() ? incident_.workload() : outage_.selected[0]).uid;
    for (const Time time :
         {scene_.onset, before - kStreamSkew - 1s, before - kLongestReplacement}) {
      for (const Object& pod : pods_of(log_, owner, log_.position_at(time))) {
        if (pod.uid() != subject.uid() && does_well(pod, time)) {
          scene_.proven = std::max(scene_.proven, pod.created() + 1s);
        }
      }
    }
  }

  // A pod with no readiness probe is ready from its start, however soon it then fails.
  bool does_well(const Object& pod, Time time) const {
    if (!symptoms_of("Pod", pod).empty()) return false;
    if (pod.status()["phase"] == "Succeeded") return true;
    if (!is_ready(pod) || runs_to_completion(pod)) return false;
    return time - pod.created() > kLongRun ||
           std::ranges::none_of(outage_.incidents, [&](const Incident& each) {
             return each.object().uid == pod.uid();
           });
  }

  void add_used() {
    const Json& spec = pod_["spec"];
    const std::string tie = "the failing pod uses it";
    const ObjectKey account_key{"ServiceAccount", ns_, account()};
    if (is(OutageType::kImagePull)) {
      for (const Json& secret : spec["imagePullSecrets"].items()) {
        add({"Secret", ns_, secret["name"].str()}, Relation::kUsed, "the pod pulls images with it");
      }
      return add(account_key, Relation::kUsed, "it gives the pod its pull secrets");
    }
    for (const ObjectKey& key : pod_references(ns_, spec, Optional::kInclude)) {
      const bool claim = key.kind == "PersistentVolumeClaim";
      if (claim || !is(OutageType::kUnschedulable)) add(key, Relation::kUsed, tie);
      const std::optional<Object> object = claim ? version_of(key, at_) : std::nullopt;
      if (!object) continue;
      add({"PersistentVolume", "", object->spec()["volumeName"].str()}, Relation::kUsed, tie);
      add({"StorageClass.storage.k8s.io", "", object->spec()["storageClassName"].str()},
          Relation::kUsed, "the failing pod's claim uses it");
    }
    if (!is(OutageType::kUnschedulable)) add(account_key, Relation::kUsed, tie);
  }

  void add_admission() {
    const std::string tie = "the failure names it";
    const Test named = [&](const Object& object) {
      const auto is_named = [&](const Json& part) {
        return has_word(scene_.message, part["name"].str());
      };
      return is_named(object.metadata()) ||
             std::ranges::any_of(object.json()["webhooks"].items(), is_named);
    };
    if (says("quota")) add_each("ResourceQuota", Relation::kAdmission, tie, named);
    if (says(" per Container") || says(" per Pod")) {
      add_each("LimitRange", Relation::kAdmission, "it sets the limit that the failure names");
    }
    if (says("PodSecurity")) {
      add({"Namespace", "", ns_}, Relation::kAdmission,
          "it sets the policy that the failure names");
    }
    if (!says("webhook") && !says("AdmissionPolicy")) return;
    for (const char* kind : {"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
                             "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}) {
      add_each(std::string(kind) + ".admissionregistration.k8s.io", Relation::kAdmission, tie,
               named);
    }
  }

  void add_autoscalers() {
    add_each(
        "HorizontalPodAutoscaler.autoscaling", Relation::kSurrounding, "it scales the workload",
        [&](const Object& autoscaler) {
          const Json& target = autoscaler.spec()["scaleTargetRef"];
          return incident_.involves({group_kind(target["apiVersion"].str(), target["kind"].str()),
                                     ns_, target["name"].str()});
        });
  }

  void add_surroundings() {
    const Json& labels = pod_["metadata"]["labels"];
    add({"Node", "", incident_.node}, Relation::kSurrounding, "the failing pod is on it");
    add_each("Service", Relation::kSurrounding, "it selects the failing pod",
             [&](const Object& it) {
               return !it.spec()["selector"].empty() && selects(it.spec()["selector"], labels);
             });
    add_each(
        "NetworkPolicy.networking.k8s.io", Relation::kSurrounding, "it selects the failing pod",
        [&](const Object& it) { return selects(it.spec()["podSelector"]["matchLabels"], labels); });
    add_each("RoleBinding.rbac.authorization.k8s.io", Relation::kSurrounding,
             "it binds the failing pod's account", [&](const Object& binding) {
               return std::ranges::any_of(binding.json()["subjects"].items(), [&](const Json& who) {
                 return who["kind"] == "ServiceAccount" && who["name"] == account();
               });
             });
  }

  void add_predecessors() {
    const Span span{log_.position_at(scene_.made - kLongestReplacement),
                    settled_position(log_, scene_.made)};
    for (const ObjectKey& key : log_.children_of(incident_.lineage[1].uid, span)) {
      if (key.kind == "Pod") add(key, Relation::kPredecessor, "");
    }
  }

  const Reader& log_;
  const Outage& outage_;
  const Incident& incident_;
  const std::string& ns_;
  Seq at_;
  Scene scene_;
  Json pod_;
};

}  // namespace

Scene scene_of(const Reader& log, const Outage& outage) { return Survey(log, outage).take(); }

bool has_word(std::string_view text, std::string_view word) {
  const auto in_name = [&](size_t at) {
    return at < text.size() &&
           (absl::ascii_isalnum(text[at]) || text[at] == '-' || text[at] == '_');
  };
  if (word.empty()) return false;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    const bool dotted = end < text.size() && text[end] == '.' && in_name(end + 1);
    if (!in_name(at - 1) && !in_name(end) && !dotted) return true;
  }
  return false;
}

}  // namespace logbook::query
