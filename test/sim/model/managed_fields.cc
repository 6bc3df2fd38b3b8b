#include "test/sim/model/managed_fields.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

// A set of fields is a tree in the FieldsV1 format: "f:NAME" is a member, "k:{...}" an item of a
// keyed list, "." the node itself, and {} a leaf. Null is the empty set.

namespace logbook::sim {
namespace {

const std::map<std::string_view, std::vector<const char*>> kListKeys{
    {"f:containers", {"name"}},       {"f:env", {"name"}},
    {"f:volumes", {"name"}},          {"f:volumeMounts", {"mountPath"}},
    {"f:conditions", {"type"}},       {"f:ownerReferences", {"uid"}},
    {"f:imagePullSecrets", {"name"}}, {"f:ports", {"containerPort", "protocol"}},
};

// The parts of a value under their names in a field set. An atomic value has none.
Json parts(const Json& value, std::string_view name) {
  Json::Members found;
  if (name == "f:selector" || name == "f:fieldRef") return {};
  for (const auto& [key, member] : value.members()) found.emplace_back("f:" + key, member);
  if (const auto keyed = kListKeys.find(name); keyed != kListKeys.end()) {
    for (const Json& item : value.items()) {
      Json id;
      for (const char* key : keyed->second) id.set(key, item[key]);
      found.emplace_back("k:" + id.dump(), item);
    }
  }
  return Json::object(std::move(found));
}

// The fields of `to` that `from` lacks, or has with another value.
Json set_anew(const Json& from, const Json& to, std::string_view name) {
  if (from == to) return {};
  const Json after = parts(to, name);
  if (after.empty())
    return to.is_object() && !after.is_null() && !from.empty() ? Json() : Json::object();
  const Json before = parts(from, name);
  Json fields;
  if (from.is_null()) fields.set(".", Json::object());
  for (const auto& [key, part] : after.members()) {
    if (Json inner = set_anew(before[key], part, key); !inner.is_null()) {
      fields.set(key, std::move(inner));
    }
  }
  return fields;
}

Json without(Json fields, const Json& taken) {
  if (taken.is_null() || fields.is_null()) return fields;
  if (taken.empty() || taken.has(".")) return {};
  if (fields.empty()) return fields;
  for (const auto& [key, inner] : taken.members()) {
    Json left = without(fields[key], inner);
    left.is_null() ? fields.erase(key) : fields.set(key, std::move(left));
  }
  return fields.empty() ? Json() : fields;
}

// All that can have a manager. A new object's top levels are there before anyone writes.
Json ownable(const Json& object) {
  Json result{{"metadata", Json::object()}, {"spec", Json::object()}, {"status", Json::object()}};
  for (const char* name : {"labels", "annotations", "ownerReferences"}) {
    const Json& value = object["metadata"][name];
    if (!value.is_null()) result.edit("metadata").set(name, value);
  }
  for (const char* name : {"spec", "status"}) {
    if (object.has(name)) result.set(name, object[name]);
  }
  return result;
}

}  // namespace

void record_manager(Json& deployment, const Json& old, std::string_view manager,
                    std::string_view subresource, Time now) {
  const Json before = ownable(old);
  const Json after = ownable(deployment);
  const Json taken = set_anew(before, after, {});
  const Json released = old.is_null() ? Json() : set_anew(after, before, {});
  if (taken.is_null() && released.is_null()) return;

  Json::Array& entries = deployment.edit("metadata").edit("managedFields").edit_items();
  for (Json& entry : entries) entry.set("fieldsV1", without(entry["fieldsV1"], released));
  if (!taken.is_null()) {
    auto own = std::ranges::find_if(entries, [&](const Json& entry) {
      return entry["manager"].str() == manager && entry["subresource"].str() == subresource;
    });
    if (own == entries.end()) {
      own = entries.insert(own, Json{{"manager", manager},
                                     {"operation", "Update"},
                                     {"apiVersion", "apps/v1"},
                                     {"fieldsType", "FieldsV1"}});
      if (!subresource.empty()) own->set("subresource", subresource);
    }
    own->set("time", format_time(now)).set("fieldsV1", merge_patch((*own)["fieldsV1"], taken));
  }
  std::erase_if(entries, [](const Json& entry) { return entry["fieldsV1"].is_null(); });
}

}  // namespace logbook::sim
