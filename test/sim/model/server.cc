#include "test/sim/model/server.h"

#include <fmt/core.h>

#include <algorithm>

#include "test/sim/model/defaults.h"
#include "test/sim/model/managed_fields.h"

namespace logbook::sim {
namespace {

// As the server writes it: `revisions.serving.knative.dev "web"`.
std::string named(const ObjectKey& key) {
  const std::string_view group = group_of(key.kind);
  return fmt::format("{}{}{} \"{}\"", resource(key.kind).plural, group.empty() ? "" : ".", group,
                     key.name);
}

Reply not_found(const ObjectKey& key) {
  Reply reply = Reply::failure(404, "NotFound", named(key) + " not found");
  reply.body.set("details", {{"name", key.name}, {"kind", resource(key.kind).plural}});
  return reply;
}

Reply conflict(const ObjectKey& key, std::string_view why) {
  return Reply::failure(409, "Conflict",
                        fmt::format("Operation cannot be fulfilled on {}: {}", named(key), why));
}

Reply invalid(const ObjectKey& key, std::string_view why) {
  return Reply::failure(422, "Invalid",
                        fmt::format("{} \"{}\" is invalid: {}", key.kind, key.name, why));
}

bool contradicts(const Json& stated, const std::string& actual) {
  return !stated.str().empty() && stated.str() != actual;
}

void copy_member(Json& to, const Json& from, std::string_view name) {
  from.has(name) ? to.set(name, from[name]) : to.erase(name);
}

// A namespace also waits for the finalizers in its spec.
bool held_back(const Object& object) {
  return !object.metadata()["finalizers"].empty() || !object.spec()["finalizers"].empty();
}

bool starts_generation(const Object& live, const Object& next) {
  const auto content = [](Json json) { return json.erase("metadata").erase("status"); };
  return content(live.json()) != content(next.json()) ||
         (live.key().kind == kDeployment && live.annotations() != next.annotations());
}

std::optional<Reply> validate_update(const Object& live, const Object& next) {
  const ObjectKey key = live.key();
  if (next.uid() != live.uid()) return invalid(key, "metadata.uid: field is immutable");
  for (const Json& finalizer : next.metadata()["finalizers"].items()) {
    if (live.terminating() && !live.has_finalizer(finalizer.str())) {
      return invalid(key, "no new finalizers can be added if the object is being deleted");
    }
  }
  if (key.kind == kDeployment && live.spec()["selector"] != next.spec()["selector"]) {
    return invalid(key, "spec.selector: field is immutable");
  }
  if (key.kind == kCoreService && live.spec().has("clusterIP") && next.spec().has("clusterIP") &&
      live.spec()["clusterIP"] != next.spec()["clusterIP"]) {
    return invalid(key, "spec.clusterIPs[0]: may not change once set");
  }
  return std::nullopt;
}

// A stated policy replaces the finalizer of an earlier one.
void apply_policy(Json& metadata, const std::string& policy) {
  if (policy.empty()) return;
  Json::Array& finalizers = metadata.edit("finalizers").edit_items();
  for (const auto& [name, finalizer] :
       {std::pair{"Orphan", "orphan"}, std::pair{"Foreground", "foregroundDeletion"}}) {
    if (policy != name) {
      std::erase(finalizers, Json(finalizer));
    } else if (std::ranges::count(finalizers, Json(finalizer)) == 0) {
      finalizers.emplace_back(finalizer);
    }
  }
  if (finalizers.empty()) metadata.erase("finalizers");
}

}  // namespace

Reply Reply::failure(int code, std::string_view reason, std::string message) {
  return {code,
          {{"kind", "Status"},
           {"apiVersion", "v1"},
           {"status", "Failure"},
           {"message", std::move(message)},
           {"reason", reason},
           {"code", code}}};
}

Reply Server::get(const ObjectKey& key) const {
  const Object* live = storage_.get(key);
  return live != nullptr ? Reply{200, live->json()} : not_found(key);
}

std::optional<Reply> Server::check_namespace(const ObjectKey& key) const {
  if (!resource(key.kind).namespaced) return std::nullopt;
  const ObjectKey home{kNamespace, "", key.ns};
  const Object* ns = storage_.get(home);
  if (ns == nullptr) return not_found(home);
  if (!ns->terminating()) return std::nullopt;
  Reply refusal = Reply::failure(403, "Forbidden",
                                 fmt::format("{} is forbidden: unable to create new content in "
                                             "namespace {} because it is being terminated",
                                             named(key), key.ns));
  refusal.body.edit("details").edit("causes").push({{"reason", "NamespaceTerminating"}});
  return refusal;
}

Reply Server::create(Json object, std::string_view manager) {
  const Version next = storage_.version() + 1;
  if (const Json given = object["metadata"]; !given.has("name") && given.has("generateName")) {
    object.edit("metadata").set("name", fmt::format("{}{:05x}", given["generateName"].str(), next));
  }
  const ObjectKey key = Object(object).key();
  const Kind& kind = kind_named(key.kind);
  if (auto refusal = check_namespace(key)) return *refusal;
  if (key.name.empty()) return invalid(key, "metadata.name: name or generateName is required");

  if (kind.has_status) object.erase("status");
  Json& metadata = object.edit("metadata").erase("deletionTimestamp").erase("managedFields");
  metadata.set("uid", fmt::format("{:08x}-0000-4000-8000-{:012}", next, next));
  metadata.set("creationTimestamp", format_time(loop_.now()));
  if (kind.has_generation) metadata.set("generation", 1);
  apply_defaults(kind, object, nullptr);
  if (key.kind == kDeployment) record_manager(object, {}, manager, {}, loop_.now());
  if (auto refusal = admit ? admit(object, nullptr) : std::nullopt) return *refusal;

  if (const Object* taken = storage_.get(key)) {
    return Reply::failure(
        409, "AlreadyExists",
        fmt::format("{}{} already exists", taken->terminating() ? "object is being deleted: " : "",
                    named(key)));
  }
  return {201, storage_.put(key, std::move(object), manager)};
}

Reply Server::replace(const ObjectKey& key, Json object, std::string_view manager) {
  const Object* live = storage_.get(key);
  if (live == nullptr) return not_found(key);
  if (contradicts(object["metadata"]["uid"], live->uid())) {
    return conflict(key, "Precondition failed: UID");
  }
  return update(*live, std::move(object), Part::kMain, manager);
}

Reply Server::patch(const ObjectKey& key, const Json& change, std::string_view manager) {
  const Object* live = storage_.get(key);
  if (live == nullptr) return not_found(key);
  return update(*live, merge_patch(live->json(), change), Part::kMain, manager);
}

Reply Server::patch_status(const ObjectKey& key, const Json& change, std::string_view manager) {
  const Object* live = storage_.get(key);
  if (live == nullptr || !kind_named(key.kind).has_status) return not_found(key);
  return update(*live, merge_patch(live->json(), change), Part::kStatus, manager);
}

Reply Server::update(const Object& live, Json wanted, Part part, std::string_view manager) {
  const ObjectKey key = live.key();
  const Kind& kind = kind_named(key.kind);
  if (contradicts(wanted["metadata"]["resourceVersion"], live.resource_version())) {
    return conflict(key,
                    "the object has been modified; please apply your changes to the latest "
                    "version and try again");
  }
  Json next = part == Part::kStatus ? live.json() : wanted;
  if (kind.has_status) copy_member(next, part == Part::kStatus ? wanted : live.json(), "status");
  if (part == Part::kMain) {
    Json& metadata = next.edit("metadata");
    if (!metadata.has("uid")) metadata.set("uid", live.uid());
    for (const char* kept : {"resourceVersion", "generation", "creationTimestamp", "managedFields",
                             "deletionTimestamp", "deletionGracePeriodSeconds"}) {
      copy_member(metadata, live.metadata(), kept);
    }
    apply_defaults(kind, next, &live);
  }
  if (key.kind == kDeployment) {
    record_manager(next, live.json(), manager, part == Part::kStatus ? "status" : "", loop_.now());
  }
  if (part == Part::kMain) {
    if (auto refusal = admit ? admit(next, &live) : std::nullopt) return *refusal;
    if (auto refusal = validate_update(live, Object(next))) return *refusal;
    if (kind.has_generation && starts_generation(live, Object(next))) {
      next.edit("metadata").set("generation", live.generation() + 1);
    }
  }
  if (next == live.json()) return {200, live.json()};
  if (live.terminating() && !held_back(Object(next))) {
    // What was asked for is never stored, so the answer still has the old resource version.
    storage_.put(key, nullptr, manager);
    return {200, std::move(next)};
  }
  return {200, storage_.put(key, std::move(next), manager)};
}

Reply Server::remove(const ObjectKey& key, const Json& options, std::string_view manager) {
  if (storage_.get(key) == nullptr) return not_found(key);
  const Object live = *storage_.get(key);
  const Json& expected = options["preconditions"];
  if (contradicts(expected["uid"], live.uid()) ||
      contradicts(expected["resourceVersion"], live.resource_version())) {
    return conflict(key, "the precondition does not match the record");
  }
  Json next = live.json();
  apply_policy(next.edit("metadata"), options["propagationPolicy"].str());
  if (!held_back(Object(next))) {
    storage_.put(key, nullptr, manager);
    if (key.kind == kCoreService || key.kind == kPod) {
      next.edit("metadata").set("resourceVersion", std::to_string(storage_.version()));
      return {200, std::move(next)};
    }
    return {200,
            {{"kind", "Status"},
             {"apiVersion", "v1"},
             {"status", "Success"},
             {"details", {{"name", key.name}, {"uid", live.uid()}}}}};
  }
  if (!live.terminating()) {
    Json& metadata = next.edit("metadata").set("deletionTimestamp", format_time(loop_.now()));
    metadata.set("deletionGracePeriodSeconds", 0);
    if (live.generation() > 0) metadata.set("generation", live.generation() + 1);
    if (key.kind == kNamespace) next.edit("status").set("phase", "Terminating");
  }
  return {200, next == live.json() ? next : storage_.put(key, next, manager)};
}

}  // namespace logbook::sim
