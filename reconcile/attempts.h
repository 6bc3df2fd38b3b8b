#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/backoff.h"
#include "base/loop.h"
#include "logbook/feedback.h"
#include "reconcile/effect.h"
#include "store/record.h"

namespace logbook {

// How one subject's actions have fared: when each may be tried again, and what its reconciler is
// told. An action is forgotten once it is no longer planned. Times are the loop's uptime.
class Attempts {
 public:
  Feedback feedback() const;
  // Takes back the refusals of writes that `plan` no longer holds. Says whether there were any.
  bool withdraw_refusals(const Plan& plan);
  void keep_only(const Plan& plan);
  // The subject's spec has changed, so what was refused deserves a new try now.
  void hurry();

  Duration not_before(const Action& action) const;
  bool is_retry(const Action& action) const;    // it has failed, or was put off, before
  bool is_refused(const Action& action) const;  // and feedback() says so
  // Whether this very change was made, and the target is still as the server then left it. Sending
  // it again would only have a default or an admission webhook undo it again.
  bool is_futile(const Action& action, const Object& target) const;

  // `result` is the target as this write left it, if that is known.
  void succeeded(const Action& action, const std::optional<Object>& result);
  // Returns whether the failure is one to tell people about.
  bool failed(const Action& action, const Outcome& outcome, Duration now);
  void postpone(const Action& action, Duration now);

  // These are about effects.
  bool needs_answer(const Action& effect) const;
  void asked(const Action& effect, Pending question);
  void answered(const Action& effect, const EffectResult& result, Duration now);
  bool awaits_answer() const;

 private:
  struct Attempt {
    Action::Verb verb = Action::Verb::kCreate;
    ObjectKey target;
    std::string effect;
    Json request;  // of an effect

    int failures = 0;
    Backoff backoff{200ms, 30s};
    Duration not_before{};
    std::string error;

    Json sent;  // the last patch that succeeded
    Json left;  // the values that the fields named in it had afterwards

    std::optional<Pending> question;
    std::optional<Json> result;

    bool is_for(const Action& action) const;
    bool is_in(const Plan& plan) const;
  };

  const Attempt* find(const Action& action) const;
  Attempt& find_or_add(const Action& action);

  std::vector<Attempt> attempts_;
};

}  // namespace logbook
