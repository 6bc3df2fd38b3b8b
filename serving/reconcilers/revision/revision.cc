// A Revision runs as a Deployment, with a PodAutoscaler to scale it and an Image for each
// container.

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "base/error.h"
#include "serving/reconcilers/model/hashes.h"
#include "serving/reconcilers/recipes.h"
#include "serving/reconcilers/revision/parts.h"
#include "serving/reconcilers/tls/certificates.h"

namespace logbook::serving {
namespace {

// An Image only asks for the image to be cached, so whatever has its name will do.
void ensure_images(Work& work, const Revision& revision) {
  for (const Json& statuses : {revision.container_statuses(), revision.init_container_statuses()}) {
    for (const Json& container : statuses.items()) {
      const std::string name =
          child_name(child_name(revision.name(), "-cache"), "-" + container["name"].str());
      if (work.get(kind::kImage, name).present()) continue;
      Json spec = only(revision.spec(), {"serviceAccountName", "imagePullSecrets"});
      spec.set("image", container["imageDigest"].str());
      work.create(
          new_object(kind::kImage, name, revision.child_labels(), revision.child_annotations())
              .set("spec", std::move(spec)));
    }
  }
}

// The autoscaler takes what is unreachable to zero, whatever its minimum scale. Empty: not known
// yet.
std::string_view reachability(const Work& work, const Revision& revision,
                              const std::optional<Deployment>& deployment,
                              const std::optional<PodAutoscaler>& autoscaler) {
  const bool failed = work.status.get(condition::kResourcesAvailable).is_false() ||
                      work.status.get(condition::kContainerHealthy).is_false();
  const bool starved = deployment && deployment->wants_pods() && !deployment->has_ready_pod();
  // At zero a quota would stop showing, so one that has served would turn Ready, be scaled up and
  // fail again, without end.
  const bool refused = deployment && deployment->replica_failure().is_true() && autoscaler &&
                       autoscaler->has_served();
  if ((failed && starved && !refused) || revision.routing_state() == routing_state::kReserve)
    return PodAutoscaler::kUnreachable;
  return revision.routing_state() == routing_state::kActive ? PodAutoscaler::kReachable : "";
}

Json autoscaler_spec(const Revision& revision, std::string_view reachable) {
  Json spec{
      {"protocolType", revision.speaks_h2c() ? kH2c : "http1"},
      {"scaleTargetRef",
       {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", revision.deployment_name()}}}};
  put(spec, "containerConcurrency", revision.container_concurrency());
  return put(spec, "reachability", reachable);
}

void ensure_autoscaler(Work& work, const Revision& revision,
                       const std::optional<PodAutoscaler>& live, std::string_view reachable) {
  Json spec = autoscaler_spec(revision, reachable);
  if (!live) {
    Json annotations;
    put(annotations, annotation::kAutoscalerClass, work.settings.autoscaling.autoscaler_class);
    return work.create(new_object(kind::kAutoscaler, revision.name(), revision.child_labels(),
                                  overlaid(annotations, revision.autoscaler_annotations()))
                           .set("spec", std::move(spec)));
  }
  // The class and the metric have defaults that the Revision does not show.
  Json annotations = live->annotations();
  std::erase_if(annotations.edit_members(), [](const Json::Member& each) {
    return each.key.starts_with(annotation::kAutoscalingPrefix) &&
           !is_among(each.key, {annotation::kAutoscalerClass, annotation::kAutoscalerMetric});
  });
  Json wanted = live->json();
  put(wanted.edit("metadata"), "annotations",
      overlaid(std::move(annotations), revision.autoscaler_annotations()));
  wanted.set("spec", std::move(spec));
  const bool turned = !reachable.empty() && live->reachability() != reachable;
  Action& update = work.plan.update(*live, wanted,
                                    turned ? fmt::format("the Revision is now {}", reachable)
                                           : "it differs from what the Revision asks for");
  // That it has failed rests on the Deployment, whose pods may have come up since.
  if (turned && reachable == PodAutoscaler::kUnreachable &&
      revision.routing_state() != routing_state::kReserve) {
    update.fence(work.key(kind::kDeployment, revision.deployment_name()));
  }
}

void set_log_url(Work& work) {
  const std::string& pattern = work.settings.telemetry.log_url_template;
  work.status.set("logUrl",
                  pattern.empty()
                      ? Json()
                      : absl::StrReplaceAll(pattern, {{"${REVISION_UID}", work.subject.uid()}}));
}

// Until this is True the Deployment is left as it is: new pods could not mount the Secret.
Condition pods_certificate(Work& work) {
  if (!work.settings.tls.system_internal) return Condition::yes();
  Condition provisioned = ensure_serving_certificate(work).provisioned();
  if (!provisioned.is_true()) work.plan.wait("the Deployment waits: " + provisioned.message);
  return provisioned;
}

void reconcile_revision(Work& work) {
  work.concerning(condition::kResourcesAvailable);
  set_log_url(work);
  std::optional<Revision> revision = pin_images(work);
  if (!revision) return;

  const Child deployed = work.child(kind::kDeployment, revision->deployment_name());
  if (deployed.blocked) return;
  const auto deployment = as<Deployment>(deployed.live);
  const Condition certified = pods_certificate(work);
  if (!certified.is_true() && !deployment)
    return work.status.mark(condition::kResourcesAvailable, certified);
  try {
    revision = certified.is_true()
                   ? ensure_deployment(work, *revision, deployment)
                   : with_deployed_defaults(*revision, Revision(work.subject), *deployment);
  } catch (const Error& error) {
    return work.status.mark(condition::kResourcesAvailable,
                            Condition::no(reason::kInvalidSpec, error.what()));
  }
  ensure_images(work, *revision);

  const Child scaled = work.child(kind::kAutoscaler, revision->name());
  if (scaled.blocked) return;
  const auto autoscaler = as<PodAutoscaler>(scaled.live);
  judge_health(work, *revision, deployment, autoscaler);
  // As pods start, Active and the replica counts follow the autoscaler in several quick steps. One
  // that has gone idle stays so, and no later status is worth waiting for.
  if (is_ready(work.subject) && !work.status.get(condition::kActive).is_false()) {
    work.status_can_wait();
  }
  ensure_autoscaler(work, *revision, autoscaler,
                    reachability(work, *revision, deployment, autoscaler));
}

}  // namespace

Recipe revision_recipe() {
  return {.name = "revision",
          .kind = kind::kRevision,
          .reconcile = reconcile_revision,
          .needs = {config::kDeployment, config::kDefaults, config::kFeatures, config::kAutoscaler,
                    config::kNetwork, config::kLogging, config::kObservability},
          .dependents = {condition::kContainerHealthy, condition::kResourcesAvailable}};
}

}  // namespace logbook::serving
