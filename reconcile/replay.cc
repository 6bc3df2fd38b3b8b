#include "reconcile/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <memory>
#include <optional>
#include <variant>

#include "reconcile/planner.h"

namespace logbook {
namespace {

// A batch is long enough to be worth a thread, and short enough to stay in the processor's cache.
constexpr size_t kBatchSteps = 512;
constexpr size_t kBatchBytes = 1 << 20;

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

// From here on, these are the controller and its settings.
struct Takeover {
  std::shared_ptr<Planner> planner;  // none: only a recorder ran
  Json settings;
};

using Step = std::variant<Takeover, Projection::Update, Record>;  // the Record is a decision

// Takes the log's steps in order, and plans each decision again.
class Checker {
 public:
  // A difference, and the totals up to and including it.
  using Found = std::vector<std::pair<Difference, ReplayTotals>>;

  Found check(std::vector<Step>& steps) {
    for (Step& step : steps) std::visit([this](auto& each) { take(each); }, step);
    return std::exchange(found_, {});
  }
  const ReplayTotals& totals() const { return totals_; }

 private:
  void take(const Takeover& takeover) {
    planner_ = takeover.planner;
    if (planner_) planner_->adopt(takeover.settings);
  }

  void take(Projection::Update& update) { planner_->apply(std::move(update)); }

  void take(const Record& record) {
    const Decision& decision = *record.as<Decision>();
    ++totals_.decisions;
    const Reconciler* reconciler = find(decision.reconciler);
    Plan plan;
    if (reconciler != nullptr) {
      View view(planner_->projection());
      plan = planner_->plan(*reconciler, view, decision.subject, decision.now,
                            Feedback::from_json(decision.feedback));
    }
    const Json recomputed = plan.to_json();
    if (reconciler != nullptr && recomputed == decision.plan) return;
    ++totals_.differences;
    Difference difference{.seq = record.seq,
                          .time = record.time,
                          .reconciler = decision.reconciler,
                          .subject = decision.subject,
                          .summary = reconciler != nullptr
                                         ? summarise(Plan::from_json(decision.plan), plan)
                                         : "no such reconciler runs here",
                          .recorded = decision.plan,
                          .recomputed = recomputed};
    found_.emplace_back(std::move(difference), totals_);
  }

  const Reconciler* find(const std::string& name) const {
    if (!planner_) return nullptr;
    const auto found = std::ranges::find(planner_->reconcilers(), name, &Reconciler::name);
    return found == planner_->reconcilers().end() ? nullptr : &*found;
  }

  std::shared_ptr<Planner> planner_;
  ReplayTotals totals_;
  Found found_;
};

// Reads and parses one batch while a Checker, on another thread, takes the one before. The log and
// the caller's functions are used on the caller's thread alone.
class Replay {
 public:
  Replay(const Reader& log, const ControllerFactory& make, const ReplayRange& range,
         const DifferenceVisitor& visit)
      : log_(log), make_(make), range_(range), visit_(visit) {}

  ReplayTotals run() {
    const Seq start = std::max(range_.from, log_.first());
    if (const auto settings = log_.settings_at(start)) read(*settings->as<Settings>(), start);
    log_.scan(start, std::min(range_.to, log_.last()), Reader::Objects::kWith,
              [this](const Record& record) {
                read(record);
                return (reading_.size() < kBatchSteps && bytes_ < kBatchBytes) || hand_over();
              });
    if (hand_over()) report();
    return stopped_at_.value_or(checker_.totals());
  }

 private:
  void read(const Record& record) {
    if (const auto* settings = record.as<Settings>()) {
      read(*settings, record.seq);
    } else if (const auto* decision = record.as<Decision>()) {
      if (!range_.wanted || range_.wanted(decision->subject)) reading_.emplace_back(record);
    } else if (auto update = planner_ ? planner_->projection().prepare(record) : std::nullopt) {
      bytes_ += update->entry.text.size();
      reading_.emplace_back(std::move(*update));
    }
  }

  void read(const Settings& settings, Seq at) {
    if (settings.controller.empty()) {
      planner_ = nullptr;
    } else if (!planner_ || planner_->controller().name != settings.controller ||
               planner_->controller().flags != settings.flags) {
      planner_ = std::make_shared<Planner>(make_(settings.controller, settings.flags));
      planner_->load(log_, at);
      bytes_ = kBatchBytes;  // each holds a whole state, so they must not pile up
    }
    reading_.emplace_back(Takeover{planner_, settings.effective});
  }

  // These return whether to go on.
  bool hand_over() {
    if (!report()) return false;
    checking_.swap(reading_);
    found_ = std::async(std::launch::async, [this] { return checker_.check(checking_); });
    reading_.clear();
    bytes_ = 0;
    return true;
  }

  bool report() {
    for (const auto& [difference, totals] : found_.valid() ? found_.get() : Checker::Found()) {
      if (visit_(difference)) continue;
      stopped_at_ = totals;
      break;
    }
    return !stopped_at_;
  }

  const Reader& log_;
  const ControllerFactory& make_;
  const ReplayRange& range_;
  const DifferenceVisitor& visit_;
  std::shared_ptr<Planner> planner_;  // once it is handed over, only its constants are read here
  std::vector<Step> reading_;
  size_t bytes_ = 0;
  std::optional<ReplayTotals> stopped_at_;

  std::vector<Step> checking_;  // these two are the other thread's while found_ is valid
  Checker checker_;
  std::future<Checker::Found> found_;  // last, so that the thread ends before the rest goes
};

}  // namespace

ReplayTotals replay(const Reader& log, const ControllerFactory& make, const ReplayRange& range,
                    const DifferenceVisitor& visit) {
  return Replay(log, make, range, visit).run();
}

}  // namespace logbook
