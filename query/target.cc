#include "query/target.h"

#include <algorithm>

#include "base/error.h"
#include "query/kinds.h"
#include "query/suggestions.h"

namespace logbook::query {
namespace {

Scope scope_of(const Resource& resource, const std::string& ns) {
  return {resource.kind, resource.namespaced ? ns : ""};
}

// A create that a fence stopped leaves decisions about a name that no object ever had.
bool mentioned(const Reader& log, const ObjectKey& key) {
  bool found = false;
  const auto note = [&](const Record&) { return !(found = true); };
  log.history(key, Reader::Objects::kWithout, note);
  if (!found) log.decisions(key, note);
  return found;
}

std::optional<ObjectKey> locate(const Reader& log, const Resource& resource, const Naming& naming) {
  if (!resource.namespaced || !naming.ns.empty()) {
    const ObjectKey key{resource.kind, scope_of(resource, naming.ns).ns, naming.name};
    return mentioned(log, key) ? std::optional(key) : std::nullopt;
  }
  if (const ObjectKey key{resource.kind, "default", naming.name}; mentioned(log, key)) return key;
  std::optional<ObjectKey> found;
  log.names({resource.kind, ""}, [&](const ObjectKey& key) {
    if (key.name != naming.name) return true;
    if (found) {
      throw Error(Error::kInvalid, "{} \"{}\" is in more than one namespace: name one, as {} or {}",
                  key.kind, key.name, found->ns, key.ns);
    }
    found = key;
    return true;
  });
  return found;
}

Error unknown_name(const Reader& log, const std::vector<Resource>& resources,
                   const Naming& naming) {
  Suggestions near(naming.name);
  for (const Resource& resource : resources) {
    log.names({resource.kind, ""}, [&](const ObjectKey& key) {
      near.consider(key.name, key.text());
      return true;
    });
  }
  const Scope scope = scope_of(resources.front(), naming.ns);
  return {Error::kNotFound, "the log has no {}; {}",
          ObjectKey{scope.kind, scope.ns, naming.name}.text(),
          near.question_or("`logbook search` finds names")};
}

}  // namespace

Target Target::resolve(const Reader& log, const Naming& naming, Unseen unseen) {
  Target target{{"", naming.ns}, naming.name, LabelSelector(naming.label_selector)};
  if (naming.kind.empty() || naming.kind == "all") {
    if (target.named()) throw Error(Error::kInvalid, "a name needs a kind, as in deployment/web");
    return target;
  }
  const std::vector<Resource> resources = kinds_named(log, naming.kind);
  target.scope = scope_of(resources.front(), naming.ns);
  if (!target.named()) return target;

  for (const Resource& resource : resources) {
    if (const auto key = locate(log, resource, naming)) {
      target.scope = {key->kind, key->ns};
      return target;
    }
  }
  if (unseen == Unseen::kRefuse) throw unknown_name(log, resources, naming);
  if (naming.ns.empty()) target.scope = scope_of(resources.front(), "default");
  return target;
}

ObjectKey Target::key() const {
  if (!named()) throw Error(Error::kInvalid, "this question needs a kind and a name");
  return {scope.kind, scope.ns, name};
}

bool Target::covers(const ObjectKey& key) const {
  return (scope.kind.empty() || key.kind == scope.kind) &&
         (scope.ns.empty() || key.ns == scope.ns) && (name.empty() || key.name == name);
}

bool Target::labelled(const Reader& log, const ObjectKey& key, Seq at) const {
  if (labels.empty()) return true;
  const std::optional<Record> last = log.state(key, at);
  return last && labels.matches(Json::parse(last->as<Observation>()->object, "managedFields"));
}

void Target::each_name(const Reader& log,
                       const std::function<bool(const ObjectKey&)>& visit) const {
  if (named()) {
    visit(key());
  } else {
    log.names(scope, visit);
  }
}

}  // namespace logbook::query
