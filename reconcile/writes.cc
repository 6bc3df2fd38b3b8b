#include "reconcile/writes.h"

#include "base/error.h"
#include "base/json_text.h"
#include "base/text.h"

namespace logbook {
namespace {

using Result = Outcome::Result;
using Verb = Action::Verb;

// A refusal can quote the whole object, and it ends up in a condition.
constexpr size_t kMaxRefusalBytes = 4096;

kube::Request request_for(const Action& action, const Resource& resource) {
  const ObjectKey& key = action.target;
  kube::Request request{.method = kube::Method::kPatch,
                        .path = resource.path(key.ns, action.verb == Verb::kCreate ? "" : key.name),
                        .body = action.body.dump()};
  if (action.verb == Verb::kCreate) request.method = kube::Method::kPost;
  if (action.verb == Verb::kDelete) request.method = kube::Method::kDelete;
  if (action.verb == Verb::kStatus) request.path += "/status";
  return request;
}

bool namespace_is_closed(const kube::Response& response) {
  if (response.code == 403) return response.has_cause("NamespaceTerminating");
  return response.code == 404 && response.reason() == "NotFound" &&
         Json::parse(response.body)["details"]["kind"] == "namespaces";
}

bool removes_last_finalizer(const Action& action) {
  const Json& metadata = action.body["metadata"];
  return action.verb == Verb::kPatch && metadata.has("finalizers") &&
         metadata["finalizers"].empty();
}

}  // namespace

Pending Writes::send(const Action& action, Callback done) {
  auto step = std::make_shared<Pending>();
  const auto answered = [this, action, done = std::move(done),
                         step = step.get()](const kube::Response& response) {
    const Outcome outcome = judge(action, response);
    const Duration pause = response.code == 429 ? std::max<Duration>(response.retry_after, 1s) : 0s;
    std::optional<ObjectKey> doubted;
    if (outcome.result == Result::kConflict || outcome.result == Result::kUnknown) {
      doubted = action.target;
    } else if (outcome.result == Result::kStopped && projection_.input(kNamespaceKind) != nullptr) {
      doubted = {std::string(kNamespaceKind), "", action.target.ns};
    }
    if (!doubted) return done(outcome, pause);
    *step = reads_.read(*doubted, [done, outcome](const Reading&) { done(outcome, 0s); });
  };
  const Resource& resource = projection_.required_input(action.target.kind).resource;
  *step = api_.send(request_for(action, resource), answered);
  return Pending([step] { *step = {}; });
}

Outcome Writes::judge(const Action& action, const kube::Response& response) {
  Outcome outcome{.target = action.target, .code = response.code};
  if (response.ok()) {
    try {
      learn(action, response.body, outcome);
    } catch (const Error& unreadable) {
      outcome.result = Result::kUnknown;
      outcome.message = unreadable.what();
    }
    return outcome;
  }
  outcome.message = truncated(response.message(), kMaxRefusalBytes);
  if (response.code == 0) {
    outcome.result = Result::kUnknown;
  } else if (namespace_is_closed(response)) {
    outcome.result = Result::kStopped;
  } else if (response.code == 409 || (response.code == 404 && action.verb != Verb::kCreate)) {
    outcome.result = Result::kConflict;
  } else {
    outcome.result = Result::kRefused;
  }
  return outcome;
}

// Not every reply is a version. A finished delete answers with a Status or with the object as it
// was, and so does the removal of the last finalizer. Those say only that the UID is gone.
void Writes::learn(const Action& action, const std::string& reply, Outcome& outcome) {
  if (action.verb == Verb::kDelete || removes_last_finalizer(action)) {
    const bool deleting = action.verb == Verb::kDelete;
    if (read_header(reply).terminating != deleting) {
      outcome.uid = action.body[deleting ? "preconditions" : "metadata"]["uid"].str();
      journal_.infer_deletion(action.target, outcome.uid, Observation::Source::kReply);
      return;
    }
  }
  std::vector<Observation> version{
      observe(Observation::Change::kModified, Observation::Source::kReply, reply)};
  outcome.uid = version[0].uid;
  outcome.resource_version = version[0].resource_version;
  journal_.observe(std::move(version));
}

}  // namespace logbook
