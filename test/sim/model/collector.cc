#include "test/sim/model/collector.h"

#include <algorithm>

namespace logbook::sim {
namespace {

constexpr auto kManager = "kube-controller-manager";
constexpr auto kForeground = "foregroundDeletion";
constexpr auto kOrphan = "orphan";

const Json::Array& references(const Object& object) {
  return object.metadata()["ownerReferences"].items();
}

ObjectKey owner_key(const Object& dependent, const Json& reference) {
  const std::string kind = group_kind(reference["apiVersion"].str(), reference["kind"].str());
  return {kind, resource(kind).namespaced ? dependent.ns() : "", reference["name"].str()};
}

}  // namespace

Collector::Collector(logbook::Loop& loop, Server& server, Pace pace)
    : server_(server),
      collecting_(loop, pace, [this](const ObjectKey& key) { attend(key); }),
      emptying_(loop, pace,
                [this](const ObjectKey& key) {
                  const Object* ns = server_.storage().get({kNamespace, "", key.ns});
                  if (ns == nullptr || !ns->terminating()) return;
                  server_.remove(key, {{"propagationPolicy", "Background"}}, kManager);
                }),
      changes_(server.storage().observe([this](const Change& change) { notice(change); })) {}

void Collector::notice(const Change& change) {
  const Storage& storage = server_.storage();
  const auto wake_if_terminating = [&](const ObjectKey& key) {
    if (const Object* found = storage.get(key); found && found->terminating())
      collecting_.wake(key);
  };
  if (change.before) {
    for (const Json& reference : references(*change.before)) {
      dependents_[reference["uid"].str()].erase(change.key);
      wake_if_terminating(owner_key(*change.before, reference));
    }
  }
  if (change.after) {
    for (const Json& reference : references(*change.after)) {
      dependents_[reference["uid"].str()].insert(change.key);
    }
    if (change.after->terminating() || owners_of(*change.after) != Owners::kHolding) {
      collecting_.wake(change.key);
    }
    return;
  }
  for (const ObjectKey& dependent : dependents_[change.before->uid()]) collecting_.wake(dependent);
  wake_if_terminating({kNamespace, "", change.key.ns});
}

Collector::Owners Collector::owners_of(const Object& dependent) const {
  Owners owners = references(dependent).empty() ? Owners::kHolding : Owners::kGone;
  for (const Json& reference : references(dependent)) {
    const ObjectKey key = owner_key(dependent, reference);
    // A reference names no namespace, so a cluster-scoped dependent's owner cannot be looked up.
    if (key.ns.empty() && resource(key.kind).namespaced) return Owners::kHolding;
    const Object* owner = server_.storage().get(key);
    if (owner == nullptr || owner->uid() != reference["uid"].str()) continue;
    if (!owner->terminating() || !owner->has_finalizer(kForeground)) return Owners::kHolding;
    owners = Owners::kWaiting;
  }
  return owners;
}

void Collector::attend(const ObjectKey& key) {
  if (server_.storage().get(key) == nullptr) return;
  const Object object = *server_.storage().get(key);
  if (!object.terminating()) {
    const Owners owners = owners_of(object);
    if (owners == Owners::kHolding) return;
    const bool waits = owners == Owners::kWaiting && !dependents_[object.uid()].empty();
    server_.remove(key, {{"propagationPolicy", waits ? "Foreground" : "Background"}}, kManager);
  } else if (key.kind == kNamespace) {
    finish_namespace(object);
  } else if (object.has_finalizer(kOrphan)) {
    release_dependents(object);
  } else if (object.has_finalizer(kForeground)) {
    await_dependents(object);
  }
}

void Collector::finish_namespace(const Object& ns) {
  const std::vector<Object> content = server_.storage().list({}, ns.name());
  for (const Object& object : content) emptying_.wake(object.key());
  if (content.empty()) server_.patch(ns.key(), {{"spec", {{"finalizers", nullptr}}}}, kManager);
}

// One at a time, as each is a request of its own.
void Collector::release_dependents(const Object& owner) {
  const std::set<ObjectKey>& left = dependents_[owner.uid()];
  if (left.empty()) return drop_finalizer(owner, kOrphan);
  const ObjectKey key = *left.begin();
  Json::Array kept = references(*server_.storage().get(key));
  std::erase_if(kept, [&](const Json& reference) { return reference["uid"] == owner.uid(); });
  server_.patch(key, {{"metadata", {{"ownerReferences", Json::array(kept)}}}}, kManager);
  collecting_.wake(owner.key());
}

void Collector::await_dependents(const Object& owner) {
  bool blocked = false;
  for (const ObjectKey& key : dependents_[owner.uid()]) {
    collecting_.wake(key);
    blocked |= std::ranges::any_of(references(*server_.storage().get(key)), [&](const Json& held) {
      return held["uid"] == owner.uid() && held["blockOwnerDeletion"].boolean();
    });
  }
  if (!blocked) drop_finalizer(owner, kForeground);
}

void Collector::drop_finalizer(const Object& object, const char* finalizer) {
  Json::Array kept = object.metadata()["finalizers"].items();
  std::erase(kept, Json(finalizer));
  server_.patch(object.key(), {{"metadata", {{"finalizers", Json::array(kept)}}}}, kManager);
}

}  // namespace logbook::sim
