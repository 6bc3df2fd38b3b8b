#include "reconcile/task.h"

#include <algorithm>

#include "base/metrics.h"

namespace logbook {
namespace {

using Result = Outcome::Result;
using Verb = Action::Verb;

// Evidence that keeps changing under its fence is left alone for a moment.
constexpr int kMaxFencesInATurn = 3;

registry::Query registry_query(const Action& resolve) {
  const Json& body = resolve.body;
  registry::Query query{.image = body["image"].str(),
                        .ns = resolve.target.ns,
                        .service_account = body["serviceAccountName"].str()};
  for (const Json& secret : body["imagePullSecrets"].items()) {
    query.pull_secrets.push_back(secret.str());
  }
  if (body.has("timeoutMs")) query.timeout = 1ms * body["timeoutMs"].integer();
  return query;
}

std::string_view refusal_reason(Verb verb) {
  if (verb == Verb::kCreate) return "CreationFailed";
  return verb == Verb::kDelete ? "DeletionFailed" : "UpdateFailed";
}

Outcome stopped(const Fence::Claim& claim, const Fence& fence) {
  metrics::counter(
      "logbook_fence_stops_total", "Actions that a fence stopped.",
      {{"verb", std::string(verb_name(claim.action.verb))}, {"kind", claim.action.target.kind}})
      .Increment();
  return {
      .result = Result::kStopped, .target = claim.action.target, .message = fence.findings(claim)};
}

}  // namespace

void Task::take_turn() {
  turn_ = std::make_unique<Turn>();
  turn_->cause = shop_.agenda.cause(id_) != 0 ? shop_.agenda.cause(id_) : held_cause_;
  held_cause_ = 0;
  decide();
  advance(nullptr);
}

void Task::decide() {
  const std::optional<Object> subject = shop_.planner.peek(subject_);
  const Seq life = subject ? shop_.planner.projection().entry(subject_)->born : 0;
  if (std::exchange(life_, life) != life) {
    attempts_ = {};
    warned_.clear();
  }
  turn_->plan = {};
  if (!subject) return;
  if (std::exchange(generation_, subject->generation()) != generation_) attempts_.hurry();

  const Reconciler& reconciler = shop_.planner.reconcilers().at(reconciler_);
  const Feedback feedback = attempts_.feedback();
  const Time now = shop_.loop.now();
  const Duration started = shop_.loop.uptime();
  View view(shop_.planner.projection());
  turn_->plan = shop_.planner.plan(reconciler, view, subject_, now, feedback);
  metrics::latency("logbook_reconcile_duration_seconds", "Time that a reconciler took to plan.",
                   {{"reconciler", reconciler.name}})
      .Observe(to_seconds(shop_.loop.uptime() - started));

  shop_.agenda.listen(id_, view.topics());
  attempts_.keep_only(turn_->plan);
  turn_->decision = shop_.journal.append(Decision{.reconciler = reconciler.name,
                                                  .subject = subject_,
                                                  .cause = turn_->cause,
                                                  .now = now,
                                                  .reads = view.reads(),
                                                  .feedback = feedback.to_json(),
                                                  .plan = turn_->plan.to_json()});
}

void Task::advance(const Fence* passed) {
  Claims chosen = choose();
  const auto needs_fence = [&](const Fence::Claim& claim) {
    return !claim.keys.empty() && (passed == nullptr || !passed->clears(claim));
  };
  if (!shop_.options.may_act()) {
    shop_.agenda.wake(id_, turn_->cause);
    return finish();
  }
  if (std::ranges::any_of(chosen, needs_fence)) {
    std::erase_if(chosen, [](const Fence::Claim& claim) { return claim.keys.empty(); });
    return start_fence(std::move(chosen));
  }
  if (chosen.empty() || chosen.back().action.verb == Verb::kStatus) warn();
  std::erase_if(chosen, [&](const Fence::Claim& claim) { return !admit(claim, passed); });
  send(chosen);
}

// The actions to go ahead with now: all that are due but the status or, if there are none, that.
// A status assumes that the other writes were made, unless the reconciler was told of a refusal.
Task::Claims Task::choose() {
  turn_->retry_at.reset();
  Claims chosen;
  std::optional<Fence::Claim> status;
  bool in_doubt = false;
  for (int index = 0; const Action& action : turn_->plan.actions) {
    Fence::Claim claim{index++, action, action.fences};
    if (!is_needed(action)) continue;
    if (!is_due(action)) {
      in_doubt |= action.verb != Verb::kResolve && !attempts_.is_refused(action);
      continue;
    }
    if (action.verb == Verb::kCreate || action.verb == Verb::kStatus) {
      if (const auto ns = closed_namespace()) claim.keys.push_back(*ns);
    }
    if (action.verb == Verb::kResolve) {
      ask_registry(claim.index, action);
    } else if (action.verb == Verb::kStatus) {
      status = std::move(claim);
    } else {
      chosen.push_back(std::move(claim));
    }
  }
  const bool patient = status && status->action.patient && !shop_.options.dry_run;
  if (!patient) shop_.patience.forget(id_);
  if (patient && shop_.patience.holds(id_)) {
    held_cause_ = turn_->cause;
  } else if (status && ((chosen.empty() && !in_doubt) || shop_.options.dry_run)) {
    chosen.push_back(std::move(*status));
  }
  return chosen;
}

bool Task::is_needed(const Action& action) const {
  if (action.verb == Verb::kResolve) return attempts_.needs_answer(action);
  const std::optional<Object> target = shop_.planner.peek(action.target);
  return !target || !attempts_.is_futile(action, *target);
}

bool Task::is_due(const Action& action) {
  const Duration not_before = std::max(attempts_.not_before(action), shop_.quiet_until);
  if (not_before <= shop_.loop.uptime()) return true;
  turn_->retry_at = std::min(turn_->retry_at.value_or(not_before), not_before);
  return false;
}

// The subject's namespace, if the view says that it is going. The view may be behind a namespace
// that was made again, so this is a reason to fence, and not yet a reason to stop.
std::optional<ObjectKey> Task::closed_namespace() const {
  ObjectKey key{std::string(kNamespaceKind), "", subject_.ns};
  if (shop_.planner.projection().entry(key) == nullptr) return std::nullopt;
  const std::optional<Object> ns = shop_.planner.peek(key);
  if (ns && !ns->terminating()) return std::nullopt;
  return key;
}

// A registry can be slow, so the turn does not wait for it.
void Task::ask_registry(int index, const Action& action) {
  auto answered = [this, index, action,
                   decision = turn_->decision](const registry::Answer& answer) {
    const bool found = !answer.digest.empty();
    const Seq outcome = log(decision, index,
                            {.result = found ? Result::kDone : Result::kRefused,
                             .target = action.target,
                             .message = found ? answer.digest : answer.error});
    shop_.agenda.wake(id_, outcome);
    attempts_.answered(action, answer, shop_.loop.uptime());
  };
  attempts_.asked(action, shop_.resolver(registry_query(action), std::move(answered)));
}

void Task::start_fence(Claims claims) {
  if (++turn_->fences > kMaxFencesInATurn) {
    for (const Fence::Claim& claim : claims) attempts_.postpone(claim.action, shop_.loop.uptime());
    shop_.agenda.wake(id_, turn_->cause);
    return finish();
  }
  turn_->fence = std::make_unique<Fence>(shop_.reads, shop_.journal, shop_.planner,
                                         std::move(claims), [this] { fenced(); });
}

void Task::fenced() {
  const std::unique_ptr<Fence> fence = std::move(turn_->fence);
  const Seq decision = turn_->decision;
  shop_.refresh_settings();
  if (shop_.agenda.take_wake(id_)) decide();

  bool failures = false;
  for (const Fence::Claim& claim : fence->claims()) {
    const auto same = [&](const Action& action) { return same_intent(action, claim.action); };
    if (std::ranges::none_of(turn_->plan.actions, same)) {
      log(decision, claim.index, stopped(claim, *fence));
    } else if (const Reading* failed = fence->failure(claim)) {
      // An action that cannot be fenced cannot be sent, which is as bad as being refused.
      const kube::Response& response = failed->failure;
      fail(decision, claim,
           {.result = response.code == 0 ? Result::kUnknown : Result::kRefused,
            .target = claim.action.target,
            .code = response.code,
            .message = fence->findings(claim)},
           response.retry_after);
      failures = true;
    }
  }
  // After a failure the reconciler may have something new to report, so this plan goes no further.
  if (failures) return finish();
  advance(fence.get());
}

// The last look at an action whose fence has passed, or that has none.
bool Task::admit(const Fence::Claim& claim, const Fence* passed) {
  if (const auto ns = closed_namespace(); ns && std::ranges::count(claim.keys, *ns) > 0) {
    log(turn_->decision, claim.index, stopped(claim, *passed));
    return false;
  }
  if (const auto busy = shop_.writing.find(claim.action.target); busy != shop_.writing.end()) {
    busy->second.push_back(id_);
    return false;
  }
  for (const ObjectKey& key : claim.keys) {
    const Reading& found = passed->reading(key);
    log(turn_->decision, claim.index,
        {.result = Result::kConfirmed,
         .target = key,
         .uid = found.uid,
         .resource_version = found.resource_version});
  }
  if (shop_.options.dry_run) {
    log(turn_->decision, claim.index, {.result = Result::kWithheld, .target = claim.action.target});
    return false;
  }
  shop_.writing.try_emplace(claim.action.target);
  return true;
}

void Task::send(const Claims& claims) {
  if (claims.empty()) return finish();
  turn_->unanswered = claims.size();
  for (const Fence::Claim& claim : claims) {
    if (claim.action.verb == Verb::kStatus) shop_.patience.forget(id_);
    turn_->requests.push_back(
        shop_.writes.send(claim.action, [this, claim](Outcome outcome, Duration pause) {
          answered(claim, std::move(outcome), pause);
        }));
  }
}

void Task::answered(const Fence::Claim& claim, Outcome outcome, Duration pause) {
  const Action& action = claim.action;
  if (outcome.result == Result::kDone) {
    std::optional<Object> result = shop_.planner.peek(action.target);
    if (result && result->resource_version() != outcome.resource_version) result.reset();
    attempts_.succeeded(action, result);
    log(turn_->decision, claim.index, std::move(outcome));
    shop_.agenda.wake(id_, 0);
  } else {
    fail(turn_->decision, claim, outcome, pause);
  }
  const auto waiting = shop_.writing.extract(action.target);
  if (!waiting.empty()) {
    for (const Agenda::Id waiter : waiting.mapped()) shop_.agenda.wake(waiter, 0);
  }
  if (--turn_->unanswered == 0) finish();
}

void Task::fail(Seq decision, const Fence::Claim& claim, const Outcome& outcome, Duration pause) {
  const Duration now = shop_.loop.uptime();
  shop_.quiet_until = std::max(shop_.quiet_until, now + pause);
  const std::optional<Object> subject = shop_.planner.peek(subject_);
  if (attempts_.failed(claim.action, outcome, now) && subject && !closed_namespace()) {
    shop_.events.warn(*subject, std::string(refusal_reason(claim.action.verb)), outcome.message);
  }
  shop_.agenda.wake(id_, log(decision, claim.index, outcome));
}

// A warning stays in the plan for as long as its cause does, and is sent when it first appears.
void Task::warn() {
  if (closed_namespace()) return;
  for (const Warning& warning : turn_->plan.warnings) {
    if (std::ranges::count(warned_, warning) > 0) continue;
    if (const auto about = shop_.planner.peek(warning.about)) {
      shop_.events.warn(*about, warning.reason, warning.message);
    }
  }
  warned_ = turn_->plan.warnings;
}

void Task::finish() {
  std::optional<Duration> delay;
  if (turn_->plan.wake) delay = *turn_->plan.wake - shop_.loop.now();
  if (turn_->retry_at) {
    delay = std::min(delay.value_or(Duration::max()), *turn_->retry_at - shop_.loop.uptime());
  }
  retrying_ = turn_->retry_at.has_value();
  // A wake that is already due still waits a little, so that no plan can spin the loop.
  shop_.agenda.set_alarm(id_, delay ? std::max<Duration>(*delay, 10ms) : delay);
  turn_.reset();
  shop_.end_turn(id_);
}

Seq Task::log(Seq decision, int action, Outcome outcome) {
  outcome.decision = decision;
  outcome.action = action;
  return shop_.journal.append(std::move(outcome));
}

}  // namespace logbook
