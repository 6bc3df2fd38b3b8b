#include "test/sim/world/safeguards.h"

#include <algorithm>

#include "reconcile/pure/tracking_view.h"
#include "test/sim/model/kinds.h"
#include "test/unfenced/wrappers.h"

namespace logbook::sim {
namespace {

using Verb = Action::Verb;

Safeguard fence(std::string_view name, bool (*guards)(const Action&)) {
  return {name, [guards](Controller whole) { return without_fences(std::move(whole), guards); }};
}

// The sweepers are the reconcilers whose subjects are cluster-scoped.
Controller without_sweepers(Controller controller) {
  controller.reconcilers = [make = controller.reconcilers](const Json& settings) {
    std::vector<Reconciler> kept = make(settings);
    std::erase_if(kept, [](const Reconciler& each) { return !resource(each.kind).namespaced; });
    return kept;
  };
  return controller;
}

// It takes a kind that has not been listed for one that has no objects.
class GuessingView final : public View {
 public:
  explicit GuessingView(View& honest) : honest_(honest) {}

  Lookup get(const ObjectKey& key) override {
    try {
      return honest_.get(key);
    } catch (const NotListed&) {
      return {};
    }
  }
  std::vector<Object> find(std::string_view kind, std::string_view ns,
                           std::string_view term) override {
    return honest_.find(kind, ns, term);
  }
  bool has(std::string_view kind) override { return honest_.has(kind); }

 private:
  View& honest_;
};

Controller guessing_settings(Controller controller) {
  controller.configure = [configure = controller.configure](View& view, const Json& previous) {
    GuessingView guessing(view);
    return configure(guessing, previous);
  };
  return controller;
}

// A pass that throws looks to the engine like one with nothing to do.
Controller swallowing_faults(Controller controller) {
  return with_each_pass(std::move(controller), [](const Pass& pass, const PlanFunction& inner) {
    try {
      return inner(pass);
    } catch (const std::exception&) {
      return Plan();
    }
  });
}

Controller blind_to_ended_pods(Controller controller) {
  Input& pods = *std::ranges::find(controller.inputs, kPod,
                                   [](const Input& input) { return input.resource.kind; });
  pods.trim = [trim = pods.trim](Json pod) {
    pod.edit("status").set("phase", "Running").erase("reason");
    return trim(std::move(pod));
  };
  return controller;
}

// One pool of slots, which a turn keeps however long it takes.
void without_fairness(QueueLimits& limits) {
  const size_t slots = limits.news.per_namespace;
  limits.news = {.per_namespace = slots, .total = slots, .stalled = 0};
}

void without_patch_preconditions(kube::Request& request) {
  if (request.method != kube::Method::kPatch) return;
  Json body = Json::parse(request.body);
  body.edit("metadata").erase("uid").erase("resourceVersion");
  request.body = body.dump();
}

void without_delete_preconditions(kube::Request& request) {
  if (request.method != kube::Method::kDelete) return;
  request.body = Json::parse(request.body).erase("preconditions").dump();
}

}  // namespace

const std::vector<Safeguard>& safeguards() {
  static const std::vector<Safeguard> all{
      fence("create-fence", [](const Action& action) { return action.verb == Verb::kCreate; }),
      fence("missing-fence", [](const Action& action) { return action.verb == Verb::kStatus; }),
      fence("collect-fence",
            [](const Action& action) {
              return action.verb == Verb::kDelete && action.target.kind == kRevision;
            }),
      fence("unmark-fence",
            [](const Action& action) {
              return action.verb == Verb::kPatch && action.target.kind == kRevision;
            }),
      fence("finalizer-fence",
            [](const Action& action) {
              return action.verb == Verb::kPatch && action.body["metadata"].has("finalizers");
            }),
      fence("subject-fence",
            [](const Action& action) {
              return action.verb == Verb::kPatch && action.target.kind == kPodAutoscaler;
            }),
      {.name = "listed", .weaken_controller = guessing_settings},
      {.name = "fault-retry", .weaken_controller = swallowing_faults},
      {.name = "ended-pods", .weaken_controller = blind_to_ended_pods},
      {.name = "fairness", .weaken_limits = without_fairness},
      {.name = "sweeper", .weaken_controller = without_sweepers},
      {.name = "patch-preconditions", .weaken_request = without_patch_preconditions},
      {.name = "delete-preconditions", .weaken_request = without_delete_preconditions},
  };
  return all;
}

}  // namespace logbook::sim
