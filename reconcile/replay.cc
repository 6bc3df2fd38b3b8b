#include "reconcile/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "reconcile/planner.h"

namespace logbook {
namespace {

std::string describe(const Action& action) {
  return fmt::format("{} {}", verb_name(action.verb), action.target.text());
}

const Action* counterpart(const Plan& plan, const Action& action) {
  const auto found = std::ranges::find_if(plan.actions, [&](const Action& each) {
    return each.verb == action.verb && each.target == action.target;
  });
  return found == plan.actions.end() ? nullptr : &*found;
}

std::string summarise(const Plan& recorded, const Plan& recomputed) {
  for (const Action& action : recorded.actions) {
    const Action* now = counterpart(recomputed, action);
    if (now == nullptr) return "no longer plans: " + describe(action);
    if (*now != action) return "plans otherwise: " + describe(action);
  }
  for (const Action& action : recomputed.actions) {
    if (counterpart(recorded, action) == nullptr) return "now also plans: " + describe(action);
  }
  return "plans the same writes, but warns or waits otherwise";
}

class Replay {
 public:
  Replay(const Reader& log, const ControllerFactory& make, const ReplayRange& range,
         const DifferenceVisitor& visit)
      : log_(log), make_(make), range_(range), visit_(visit) {}

  ReplayTotals run() {
    const Seq start = std::max(range_.from, log_.first());
    if (const auto settings = log_.settings_at(start)) take(*settings->as<Settings>(), start);
    log_.scan(start, std::min(range_.to, log_.last()), Reader::Objects::kWith,
              [this](const Record& record) { return step(record); });
    return totals_;
  }

 private:
  bool step(const Record& record) {
    if (const auto* settings = record.as<Settings>()) take(*settings, record.seq);
    if (planner_) planner_->apply(record);
    const auto* decision = record.as<Decision>();
    if (decision == nullptr || (range_.wanted && !range_.wanted(decision->subject))) return true;
    return compare(record, *decision);
  }

  void take(const Settings& settings, Seq at) {
    if (settings.controller.empty()) return planner_.reset();
    if (!planner_ || planner_->controller().name != settings.controller ||
        planner_->controller().flags != settings.flags) {
      planner_.emplace(make_(settings.controller, settings.flags));
      planner_->load(log_, at);
    }
    planner_->adopt(settings.effective);
  }

  bool compare(const Record& record, const Decision& decision) {
    ++totals_.decisions;
    const Reconciler* reconciler = find(decision.reconciler);
    Plan plan;
    if (reconciler != nullptr) {
      View view(planner_->projection());
      plan = planner_->plan(*reconciler, view, decision.subject, decision.now,
                            Feedback::from_json(decision.feedback));
    }
    const Json recomputed = plan.to_json();
    if (reconciler != nullptr && recomputed == decision.plan) return true;
    ++totals_.differences;
    return visit_({.seq = record.seq,
                   .time = record.time,
                   .reconciler = decision.reconciler,
                   .subject = decision.subject,
                   .summary = reconciler != nullptr
                                  ? summarise(Plan::from_json(decision.plan), plan)
                                  : "no such reconciler runs here",
                   .recorded = decision.plan,
                   .recomputed = recomputed});
  }

  const Reconciler* find(const std::string& name) const {
    if (!planner_) return nullptr;
    const auto found = std::ranges::find(planner_->reconcilers(), name, &Reconciler::name);
    return found == planner_->reconcilers().end() ? nullptr : &*found;
  }

  const Reader& log_;
  const ControllerFactory& make_;
  const ReplayRange& range_;
  const DifferenceVisitor& visit_;
  std::optional<Planner> planner_;
  ReplayTotals totals_;
};

}  // namespace

ReplayTotals replay(const Reader& log, const ControllerFactory& make, const ReplayRange& range,
                    const DifferenceVisitor& visit) {
  return Replay(log, make, range, visit).run();
}

}  // namespace logbook
