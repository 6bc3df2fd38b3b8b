#include "reconcile/pure/projection.h"

#include <algorithm>

#include "base/error.h"

namespace logbook {
namespace {

constexpr size_t kParsedSlots = 1024;
// Past this many, the oldest deletion reads as "not seen", which reconcilers treat alike.
constexpr size_t kMaxTombstones = 8192;

bool same_but_for_version(Json a, const Json& b) {
  a.edit("metadata").set("resourceVersion", b["metadata"]["resourceVersion"]);
  return a == b;
}

}  // namespace

Topic object_topic(const ObjectKey& key) { return ObjectKeyHash()(key); }

Topic term_topic(std::string_view kind, std::string_view ns, std::string_view term) {
  const std::hash<std::string_view> hash;
  return ~((hash(kind) * 31 + hash(ns)) * 31 + hash(term));
}

Projection::Projection(std::vector<Input> inputs)
    : inputs_(std::move(inputs)), parsed_(kParsedSlots) {}

const Input* Projection::input(std::string_view kind) const {
  const auto found =
      std::ranges::find_if(inputs_, [&](const Input& each) { return each.resource.kind == kind; });
  return found == inputs_.end() ? nullptr : &*found;
}

const Input& Projection::required_input(std::string_view kind) const {
  const Input* found = input(kind);
  if (found == nullptr) throw Error(Error::kInvalid, "{} is not an input", kind);
  return *found;
}

const Projection::Entry* Projection::entry(const ObjectKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

Object Projection::object(const Entry& entry) const {
  const auto& [seq, json] = parsed_[entry.seq % kParsedSlots];
  if (seq != entry.seq) remember(entry.seq, Json::parse(entry.text));
  return Object(json);
}

void Projection::remember(Seq seq, Json json) const {
  parsed_[seq % kParsedSlots] = {seq, std::move(json)};
}

std::optional<Projection::Update> Projection::prepare(const Record& record) const {
  const auto* seen = record.as<Observation>();
  if (seen == nullptr || seen->late) return std::nullopt;
  const Input* wanted = input(seen->key.kind);
  if (wanted == nullptr || (!wanted->ns.empty() && wanted->ns != seen->key.ns)) return std::nullopt;

  Json json;
  if (seen->change != Observation::Change::kDeleted) {
    json = Json::parse(seen->object, wanted->managed_fields ? "" : "managedFields");
    if (wanted->trim) json = wanted->trim(std::move(json));
  }
  if (json.is_null()) return Update{seen->key, {}, {.seq = record.seq, .deleted = true}};
  Entry entry{.seq = record.seq, .born = record.seq, .text = json.dump()};
  if (wanted->index) entry.terms = wanted->index(Object(json));
  return Update{seen->key, std::move(json), std::move(entry)};
}

std::vector<Topic> Projection::apply(const Record& record) {
  std::optional<Update> update = prepare(record);
  return update ? apply(std::move(*update)) : std::vector<Topic>();
}

std::vector<Topic> Projection::apply(Update update) {
  auto place = entries_.lower_bound(update.key);
  const bool was_alive =
      place != entries_.end() && place->first == update.key && !place->second.deleted;
  if (update.entry.deleted && !was_alive) return {};

  std::vector<Topic> topics{object_topic(update.key)};
  if (!was_alive) place = entries_.try_emplace(place, update.key);
  Entry& stored = place->second;
  bool same = false;
  if (was_alive && !update.entry.deleted) {
    const Object before = object(stored);
    if (before.uid() == Object(update.json).uid()) update.entry.born = stored.born;
    same = same_but_for_version(before.json(), update.json);
  }
  if (was_alive) {
    parsed_[stored.seq % kParsedSlots] = {};
    index(update.key, stored, false, topics);
  }
  stored = std::move(update.entry);
  if (stored.deleted) {
    bury(update.key, stored.seq);
    return topics;
  }
  index(update.key, stored, true, topics);
  remember(stored.seq, std::move(update.json));
  if (same) topics.clear();
  return topics;
}

void Projection::index(const ObjectKey& key, const Entry& entry, bool add,
                       std::vector<Topic>& topics) {
  topics.push_back(term_topic(key.kind, key.ns, ""));
  for (const std::string& term : entry.terms) {
    const Topic topic = topics.emplace_back(term_topic(key.kind, key.ns, term));
    std::set<std::string>& names = names_by_term_[topic];
    if (add) {
      names.insert(key.name);
    } else if (names.erase(key.name); names.empty()) {
      names_by_term_.erase(topic);
    }
  }
}

void Projection::bury(const ObjectKey& key, Seq seq) {
  tombstones_.emplace_back(key, seq);
  if (tombstones_.size() <= kMaxTombstones) return;
  const auto oldest = entries_.find(tombstones_.front().first);
  if (oldest != entries_.end() && oldest->second.seq == tombstones_.front().second) {
    entries_.erase(oldest);
  }
  tombstones_.pop_front();
}

std::vector<ObjectKey> Projection::find(std::string_view kind, std::string_view ns,
                                        std::string_view term) const {
  std::vector<ObjectKey> keys;
  ObjectKey key{std::string(kind), std::string(ns), ""};
  if (term.empty()) {
    for (auto it = entries_.lower_bound(key);
         it != entries_.end() && it->first.kind == kind && it->first.ns == ns; ++it) {
      if (!it->second.deleted) keys.push_back(it->first);
    }
    return keys;
  }
  const auto names = names_by_term_.find(term_topic(kind, ns, term));
  if (names == names_by_term_.end()) return keys;
  for (const std::string& name : names->second) {
    key.name = name;
    const Entry* found = entry(key);  // checked, since topics can collide
    if (found != nullptr && std::ranges::count(found->terms, term) > 0) keys.push_back(key);
  }
  return keys;
}

std::vector<ObjectKey> Projection::all(std::string_view kind) const {
  std::vector<ObjectKey> keys;
  for (auto it = entries_.lower_bound({std::string(kind), "", ""});
       it != entries_.end() && it->first.kind == kind; ++it) {
    if (!it->second.deleted) keys.push_back(it->first);
  }
  return keys;
}

}  // namespace logbook
