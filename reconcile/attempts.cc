#include "reconcile/attempts.h"

#include <algorithm>

namespace logbook {
namespace {

// A conflict is usually settled by the read that follows it, and a server's hiccup by a retry.
// Only from this many failures in a row is the first slowed down, and the second reported.
constexpr int kPersistentFailures = 3;

Json without_preconditions(Json patch) {
  patch.edit("metadata").erase("uid").erase("resourceVersion");
  return patch;
}

// The parts of `value` that `patch` would touch.
Json touched(const Json& value, const Json& patch) {
  if (!patch.is_object()) return value;
  Json parts = Json::object();
  for (const auto& [key, change] : patch.members()) parts.set(key, touched(value[key], change));
  return parts;
}

bool includes(const Json& patch, const Json& part) {
  if (!part.is_object() || !patch.is_object()) return patch == part;
  return std::ranges::all_of(part.members(), [&](const Json::Member& member) {
    return patch.has(member.key) && includes(patch[member.key], member.value);
  });
}

}  // namespace

bool Attempts::Attempt::is_for(const Action& action) const {
  return verb == action.verb && target == action.target &&
         (verb != Action::Verb::kEffect || (effect == action.effect && request == action.body));
}

bool Attempts::Attempt::is_in(const Plan& plan) const {
  return std::ranges::any_of(plan.actions, [&](const Action& action) { return is_for(action); });
}

const Attempts::Attempt* Attempts::find(const Action& action) const {
  const auto found =
      std::ranges::find_if(attempts_, [&](const Attempt& each) { return each.is_for(action); });
  return found == attempts_.end() ? nullptr : &*found;
}

Attempts::Attempt& Attempts::find_or_add(const Action& action) {
  if (const Attempt* found = find(action)) return attempts_[found - attempts_.data()];
  attempts_.push_back({action.verb, action.target, action.effect,
                       action.verb == Action::Verb::kEffect ? action.body : Json()});
  return attempts_.back();
}

Feedback Attempts::feedback() const {
  Feedback feedback;
  for (const Attempt& attempt : attempts_) {
    if (attempt.error.empty() && !attempt.result) continue;
    if (attempt.verb == Action::Verb::kEffect) {
      feedback.answers.push_back(
          {attempt.effect, attempt.request, attempt.result.value_or(Json()), attempt.error});
    } else if (attempt.verb != Action::Verb::kStatus) {
      feedback.refusals.push_back({attempt.verb, attempt.target, attempt.error});
    }
  }
  return feedback;
}

// The backoff stays, for a reconciler that plans the write again as soon as the refusal is gone.
bool Attempts::withdraw_refusals(const Plan& plan) {
  bool any = false;
  for (Attempt& attempt : attempts_) {
    if (attempt.error.empty() || attempt.verb == Action::Verb::kEffect || attempt.is_in(plan))
      continue;
    attempt.error.clear();
    any = true;
  }
  return any;
}

void Attempts::keep_only(const Plan& plan) {
  std::erase_if(attempts_, [&](const Attempt& attempt) { return !attempt.is_in(plan); });
  if (attempts_.empty()) attempts_.shrink_to_fit();
}

void Attempts::hurry() {
  for (Attempt& attempt : attempts_) {
    attempt.not_before = {};
    attempt.backoff.reset();
  }
}

Duration Attempts::not_before(const Action& action) const {
  const Attempt* attempt = find(action);
  return attempt != nullptr ? attempt->not_before : Duration();
}

bool Attempts::is_retry(const Action& action) const { return not_before(action) != Duration(); }

bool Attempts::is_refused(const Action& action) const {
  const Attempt* attempt = find(action);
  return attempt != nullptr && !attempt->error.empty();
}

bool Attempts::is_futile(const Action& action, const Object& target) const {
  const Attempt* attempt = find(action);
  if (attempt == nullptr || attempt->sent.is_null()) return false;
  if (attempt->sent["metadata"]["uid"] != target.uid()) return false;
  const Json patch = without_preconditions(action.body);
  return includes(attempt->sent, patch) &&
         touched(attempt->left, patch) == touched(target.json(), patch);
}

void Attempts::succeeded(const Action& action, const std::optional<Object>& result) {
  Attempt& attempt = find_or_add(action);
  attempt = {attempt.verb, attempt.target};
  if (result && (action.verb == Action::Verb::kPatch || action.verb == Action::Verb::kStatus)) {
    attempt.sent = action.body;
    attempt.left = touched(result->json(), action.body);
  }
}

bool Attempts::failed(const Action& action, const Outcome& outcome, Duration now) {
  Attempt& attempt = find_or_add(action);
  const bool persistent = ++attempt.failures >= kPersistentFailures;
  if (outcome.result != Outcome::Result::kConflict || persistent) postpone(action, now);
  const bool passing = outcome.code == 401 || outcome.code >= 500;
  if (outcome.result != Outcome::Result::kRefused || outcome.code == 429 ||
      (passing && !persistent)) {
    return false;
  }
  attempt.error = outcome.message;
  return true;
}

void Attempts::postpone(const Action& action, Duration now) {
  Attempt& attempt = find_or_add(action);
  attempt.not_before = now + attempt.backoff.next();
}

bool Attempts::needs_answer(const Action& effect) const {
  const Attempt* attempt = find(effect);
  return attempt == nullptr || (!attempt->question && !attempt->result);
}

void Attempts::asked(const Action& effect, Pending question) {
  find_or_add(effect).question = std::move(question);
}

void Attempts::answered(const Action& effect, const EffectResult& result, Duration now) {
  if (!result.error.empty()) postpone(effect, now);
  Attempt& attempt = find_or_add(effect);
  if (result.error.empty()) attempt.result = result.value;
  attempt.error = result.error;
  attempt.question.reset();
}

bool Attempts::awaits_answer() const {
  return std::ranges::any_of(attempts_, [](const Attempt& a) { return a.question.has_value(); });
}

}  // namespace logbook
