#include "query/blame.h"

#include <unordered_map>

#include "query/get.h"
#include "query/managers.h"

namespace logbook::query {
namespace {

// An object that is older than this when it is first seen was not seen being created.
constexpr Duration kFreshlyCreated = 5s;

Blame::Field attribute(const Version& version, bool first, const FieldPath& path,
                       const Json& value) {
  const Json& owner = field_owner(version.object, path);
  Blame::Field field{.path = path.text,
                     .value = value,
                     .seq = version.record.seq,
                     .time = version.record.time,
                     .manager = owner["manager"].str(),
                     .user = version.seen().user};
  const auto created = parse_time(version.object["metadata"]["creationTimestamp"].str());
  if (first && created && field.time - *created > kFreshlyCreated) {
    field.predates_log = true;
    field.time = parse_time(owner["time"].str()).value_or(field.time);
    field.user.clear();
  }
  return field;
}

}  // namespace

Blame blame(const Reader& log, const ObjectKey& key, Seq at, Bookkeeping bookkeeping) {
  Blame answer{parse_version(last_version(log, key, at))};
  log.history(key, Reader::Objects::kWith, [&](const Record& record) {
    if (record.as<Observation>()->uid != answer.version.seen().uid) return true;
    const Version version = parse_version(record);
    std::unordered_map<std::string, Blame::Field> earlier;
    for (Blame::Field& field : answer.fields) earlier.emplace(field.path, field);
    answer.fields.clear();
    each_field(version.object, bookkeeping, [&](const FieldPath& path, const Json& value) {
      const auto known = earlier.find(path.text);
      answer.fields.push_back(known != earlier.end() && known->second.value == value
                                  ? known->second
                                  : attribute(version, earlier.empty(), path, value));
    });
    return record.seq != answer.version.record.seq;
  });
  return answer;
}

}  // namespace logbook::query
