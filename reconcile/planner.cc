#include "reconcile/planner.h"

#include <exception>

namespace logbook {

Planner::Planner(Controller controller)
    : controller_(std::move(controller)), projection_(controller_.inputs) {
  adopt(nullptr);
}

void Planner::load(const Reader& log, Seq at) {
  for (const Input& input : controller_.inputs) {
    log.state(Scope{input.resource.kind, input.ns}, at, [&](const Record& record) {
      projection_.apply(record);
      return true;
    });
  }
}

std::optional<Object> Planner::peek(const ObjectKey& key) const {
  const Projection::Entry* entry = projection_.entry(key);
  if (entry == nullptr || entry->deleted) return std::nullopt;
  return projection_.object(*entry);
}

void Planner::adopt(Json settings) {
  settings_ = std::move(settings);
  reconcilers_ = controller_.reconcilers(settings_);
}

Plan Planner::plan(const Reconciler& reconciler, View& view, const ObjectKey& subject, Time now,
                   const Feedback& feedback) const {
  const Lookup found = view.get(subject);
  if (!found.present()) return {};
  try {
    return reconciler.plan({view, *found, now, feedback});
  } catch (const std::exception& problem) {
    // One object that a reconciler cannot cope with must not stop the rest.
    Plan plan;
    plan.warn(*found, "InternalError", problem.what());
    plan.wait(std::string("the reconciler failed: ") + problem.what());
    return plan;
  }
}

}  // namespace logbook
