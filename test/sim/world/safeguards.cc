#include "test/sim/world/safeguards.h"

#include "test/sim/model/kinds.h"
#include "test/unfenced/without_fences.h"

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
      {.name = "sweeper", .weaken_controller = without_sweepers},
      {.name = "patch-preconditions", .weaken_request = without_patch_preconditions},
      {.name = "delete-preconditions", .weaken_request = without_delete_preconditions},
  };
  return all;
}

}  // namespace logbook::sim
