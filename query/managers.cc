#include "query/managers.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace logbook::query {
namespace {

const Json::Array& entries(const Json& object) {
  return object["metadata"]["managedFields"].items();
}

// `selector` is as in k:{"name":"web"}. A client can write anything there.
bool selects(std::string_view selector, const Json& item) {
  if (!selector.starts_with("k:")) return false;
  try {
    const Json wanted = Json::parse(selector.substr(2));
    return std::ranges::all_of(wanted.members(),
                               [&](const auto& key) { return item[key.key] == key.value; });
  } catch (const Error&) {
    return false;
  }
}

const Json& descend(const Json& fields, const Json& step) {
  if (step.is_string()) return fields["f:" + step.str()];
  for (const auto& [selector, inner] : fields.members()) {
    if (selects(selector, step)) return inner;
  }
  return fields[""];
}

// How many steps of the path the entry names, if it owns the field or an atomic value around it.
size_t claim(const Json& entry, const FieldPath& path) {
  const Json* fields = &entry["fieldsV1"];
  for (size_t depth = 0; depth < path.steps.size(); ++depth) {
    if (fields->empty()) return depth;
    fields = &descend(*fields, path.steps[depth]);
    if (fields->is_null()) return 0;
  }
  return path.steps.size();
}

// RFC 3339 times in UTC sort as text.
const std::string& written_at(const Json& entry) { return entry["time"].str(); }

std::string creator(const Json& object) {
  const auto first = std::ranges::min_element(entries(object), {}, [](const Json& entry) {
    return std::tuple(entry.has("subresource"), written_at(entry),
                      !entry["fieldsV1"].has("f:spec"));
  });
  return first == entries(object).end() ? "" : (*first)["manager"].str();
}

}  // namespace

const Json& field_owner(const Json& object, const FieldPath& path) {
  static const Json kNobody;
  const Json* owner = &kNobody;
  size_t deepest = 0;
  for (const Json& entry : entries(object)) {
    const size_t depth = claim(entry, path);
    if (depth > deepest ||
        (depth > 0 && depth == deepest && written_at(entry) > written_at(*owner))) {
      owner = &entry;
      deepest = depth;
    }
  }
  return *owner;
}

std::string manager_of(const Json& before, const Json& after,
                       const std::vector<FieldChange>& changes) {
  if (before.is_null()) return creator(after);
  // Times are in whole seconds, so an entry may look the same after its manager has written again.
  for (const FieldChange& change : changes) {
    if (change.type != FieldChange::Type::kAdded && change.type != FieldChange::Type::kModified) {
      continue;
    }
    const Json& owner = field_owner(after, change.path);
    if (!owner.is_null()) return owner["manager"].str();
  }
  // Whoever removes a field owns nothing more for it, so look for an entry whose time has moved.
  for (const Json& entry : entries(after)) {
    const bool as_before = std::ranges::any_of(entries(before), [&](const Json& old) {
      return old["manager"] == entry["manager"] && old["time"] == entry["time"];
    });
    if (!as_before) return entry["manager"].str();
  }
  return "";
}

}  // namespace logbook::query
