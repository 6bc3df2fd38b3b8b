#include "query/kinds.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "query/suggestions.h"

namespace logbook::query {
namespace {

const std::map<std::string, std::vector<std::string>>& well_known_short_names() {
  static const std::map<std::string, std::vector<std::string>> names{
      {"ConfigMap", {"cm"}},
      {"Endpoints", {"ep"}},
      {"Event", {"ev"}},
      {"LimitRange", {"limits"}},
      {"Namespace", {"ns"}},
      {"Node", {"no"}},
      {"PersistentVolume", {"pv"}},
      {"PersistentVolumeClaim", {"pvc"}},
      {"Pod", {"po"}},
      {"ReplicationController", {"rc"}},
      {"ResourceQuota", {"quota"}},
      {"Service", {"svc"}},
      {"ServiceAccount", {"sa"}},
      {"CustomResourceDefinition.apiextensions.k8s.io", {"crd", "crds"}},
      {"DaemonSet.apps", {"ds"}},
      {"Deployment.apps", {"deploy"}},
      {"ReplicaSet.apps", {"rs"}},
      {"StatefulSet.apps", {"sts"}},
      {"HorizontalPodAutoscaler.autoscaling", {"hpa"}},
      {"CronJob.batch", {"cj"}},
      {"Ingress.networking.k8s.io", {"ing"}},
      {"NetworkPolicy.networking.k8s.io", {"netpol"}},
      {"PodDisruptionBudget.policy", {"pdb"}},
      {"StorageClass.storage.k8s.io", {"sc"}},
      {"Configuration.serving.knative.dev", {"config", "cfg"}},
      {"DomainMapping.serving.knative.dev", {"dm"}},
      {"Revision.serving.knative.dev", {"rev"}},
      {"Route.serving.knative.dev", {"rt"}},
      {"Service.serving.knative.dev", {"kservice", "ksvc"}},
      {"PodAutoscaler.autoscaling.internal.knative.dev", {"kpa", "pa"}},
      {"ClusterDomainClaim.networking.internal.knative.dev", {"cdc"}},
      {"Ingress.networking.internal.knative.dev", {"kingress", "king"}},
      {"ServerlessService.networking.internal.knative.dev", {"sks"}},
  };
  return names;
}

// Discovery lists the core group, then Kubernetes' other groups, then custom ones.
int precedence(const Resource& resource) {
  const std::string_view group = group_of(resource.kind);
  if (group.empty()) return 0;
  return group.find('.') == std::string_view::npos || group.ends_with(".k8s.io") ? 1 : 2;
}

}  // namespace

std::vector<Resource> kinds(const Reader& log) {
  std::vector<Resource> resources = log.resources();
  for (Resource& resource : resources) {
    const auto known = well_known_short_names().find(resource.kind);
    if (resource.short_names.empty() && known != well_known_short_names().end()) {
      resource.short_names = known->second;
    }
  }
  std::ranges::stable_sort(resources, {}, precedence);
  return resources;
}

std::vector<Resource> kinds_named(const Reader& log, std::string_view word) {
  std::vector<Resource> named;
  Suggestions near(bare_kind(word));
  for (const Resource& resource : kinds(log)) {
    if (resource.answers_to(word)) named.push_back(resource);
    near.consider(bare_kind(resource.kind), resource.kind);
    near.consider(resource.plural, resource.kind);
    for (const std::string& name : resource.short_names) near.consider(name, resource.kind);
  }
  if (named.empty()) {
    throw Error(Error::kNotFound, "the log has no kind \"{}\"; {}", word,
                near.question_or("`logbook status` lists those that it has"));
  }
  return named;
}

}  // namespace logbook::query
