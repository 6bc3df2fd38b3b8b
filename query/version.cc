#include "query/version.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/managers.h"

namespace logbook::query {
namespace {

constexpr size_t kMostPhrases = 3;
constexpr size_t kLongestValueBytes = 60;

std::string brief(const Json& value) {
  const std::string text = value.is_string() && !value.str().empty() ? value.str() : value.dump();
  const std::string_view start = truncated(text, kLongestValueBytes);
  return fmt::format("{}{}", start, start.size() < text.size() ? "..." : "");
}

std::string phrase(const FieldChange& change) {
  const std::string& path = change.path.text;
  switch (change.type) {
    case FieldChange::Type::kAdded:
      if (change.after.is_object()) return path + " added";
      return fmt::format("{}: {}", path, brief(change.after));
    case FieldChange::Type::kModified:
      return fmt::format("{}: {} -> {}", path, brief(change.before), brief(change.after));
    case FieldChange::Type::kRemoved:
      return path + " removed";
    case FieldChange::Type::kReordered:
      break;
  }
  return path + " reordered";
}

// The type of the condition that a change is in; empty if it is in none.
std::string condition_type(const FieldChange& change) {
  const std::vector<Json>& steps = change.path.steps;
  const bool inside = steps.size() > 2 && change.path.text.starts_with("status.conditions[");
  return inside ? steps[2]["type"].str() : "";
}

std::string condition_phrase(const Json& object, const std::string& type) {
  const Json& now = condition(object, type);
  if (now.is_null()) return type + " removed";
  const std::string& reason = now["reason"].str();
  return fmt::format("{}={}{}", type, now["status"].str(),
                     reason.empty() ? "" : fmt::format(" ({})", reason));
}

// What was asked for comes before what came of it, and Ready before the other conditions.
int importance(const FieldChange& change) {
  if (change.path.text.starts_with("metadata.")) return 1;
  if (!change.path.text.starts_with("status")) return 0;
  const std::string type = condition_type(change);
  if (type.empty()) return 4;
  return type == "Ready" ? 2 : 3;
}

std::string summarise(const Version& version) {
  std::vector<const FieldChange*> changes;
  for (const FieldChange& change : version.changes) changes.push_back(&change);
  std::ranges::stable_sort(changes, {}, [](const FieldChange* each) { return importance(*each); });

  std::vector<std::string> phrases;
  size_t more = 0;
  for (const FieldChange* change : changes) {
    const std::string type = condition_type(*change);
    std::string text = type.empty() ? phrase(*change) : condition_phrase(version.object, type);
    if (std::ranges::count(phrases, text) > 0) continue;
    if (phrases.size() < kMostPhrases) {
      phrases.push_back(std::move(text));
    } else {
      ++more;
    }
  }
  if (more > 0) phrases.push_back(fmt::format("and {} more", more));
  return phrases.empty() ? "only bookkeeping changed" : absl::StrJoin(phrases, ", ");
}

std::string marked_for_deletion(const Json& object) {
  const std::vector<std::string> finalizers = finalizers_of(object);
  return finalizers.empty() ? "marked for deletion"
                            : "marked for deletion, held by " + absl::StrJoin(finalizers, ", ");
}

}  // namespace

Version parse_version(Record record, std::string_view skip) {
  Version version{std::move(record)};
  version.object = Json::parse(version.seen().object, skip);
  version.readiness =
      version.deleted() ? Readiness::kGone : readiness(version.seen().key.kind, version.object);
  return version;
}

Version describe(Record record, const Json& before) {
  Version version = parse_version(std::move(record));
  const Observation& seen = version.seen();
  if (!before.is_null()) version.changes = compare(before, version.object);

  if (version.deleted()) {
    version.summary = seen.inferred ? "found to be gone" : "deleted";
  } else if (before.is_null()) {
    const bool created = seen.change == Observation::Change::kAdded &&
                         (seen.source != Observation::Source::kList || seen.inferred);
    version.summary = created ? "created" : "first seen";
    version.manager = manager_of(before, version.object, {});
  } else if (version.readiness == Readiness::kTerminating &&
             !before["metadata"].has("deletionTimestamp")) {
    version.summary = marked_for_deletion(version.object);
  } else {
    version.summary = summarise(version);
    version.manager = manager_of(before, version.object, version.changes);
  }
  return version;
}

Version describe(const Reader& log, Record record) {
  const std::optional<Record> before = predecessor(log, record);
  return describe(std::move(record),
                  before ? Json::parse(before->as<Observation>()->object) : Json());
}

Json object_at(const Reader& log, Seq seq) {
  const std::optional<Record> record = log.record(seq);
  return record ? Json::parse(record->as<Observation>()->object) : Json();
}

std::optional<Record> predecessor(const Reader& log, const Record& record) {
  const Observation& seen = *record.as<Observation>();
  Seq before = 0;
  log.history(seen.key, Reader::Objects::kWithout, [&](const Record& each) {
    if (each.seq == record.seq) return false;
    if (each.as<Observation>()->uid == seen.uid) before = each.seq;
    return true;
  });
  return before == 0 ? std::nullopt : log.record(before);
}

std::optional<Record> version_at(const Reader& log, const ObjectKey& key, Seq at) {
  const std::optional<Record> record = log.record(at, Reader::Objects::kWithout);
  const Observation* seen = record ? record->as<Observation>() : nullptr;
  return seen != nullptr && seen->key == key ? log.record(at) : log.state(key, at);
}

}  // namespace logbook::query
