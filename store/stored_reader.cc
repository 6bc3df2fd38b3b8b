#include "store/stored_reader.h"

#include <algorithm>

#include "base/error.h"
#include "store/lives.h"

namespace logbook::store {
namespace {

std::optional<std::string> value_in(const View& view, Seq seq) {
  std::optional<std::string> value = view.get(key_in(Table::kRecords, seq));
  if (!value) value = view.get(key_in(Table::kKept, seq));
  return value;
}

[[noreturn]] void report_missing(const View& view, Seq seq) {
  view.report_damage(fmt::format("record {} is missing", seq));
}

const std::string& unpack(const View& view, TextCache& cache, Seq seq, const Packed& packed,
                          int max_depth);

const std::string& load(const View& view, TextCache& cache, Seq seq, int max_depth) {
  if (const std::string* text = cache.find(seq)) return *text;
  const auto value = value_in(view, seq);
  if (!value) report_missing(view, seq);
  return unpack(view, cache, seq, decode_in(view, seq, *value).text, max_depth);
}

const std::string& unpack(const View& view, TextCache& cache, Seq seq, const Packed& packed,
                          int max_depth) {
  if (packed.depth > max_depth) view.report_damage(fmt::format("record {} is too deep", seq));
  if (packed.depth == 0) return cache.put(seq, std::string(packed.bytes));
  std::string_view prefix;
  if (packed.depth > 1) prefix = load(view, cache, packed.base, packed.depth - 1);
  try {
    return cache.put(seq, decompress(packed.bytes, prefix));
  } catch (const Error& error) {
    view.report_damage(fmt::format("record {}: {}", seq, error.what()));
  }
}

Range history_range(const ObjectKey& key, Seq to) {
  return seq_range(key_in(Table::kHistory, name_of(key)), 0, to);
}

}  // namespace

Seq first_in(const View& view) {
  const auto first = view.get(kFirstKey);
  return first ? seq_ending(*first) : 1;
}

Stored decode_in(const View& view, Seq seq, std::string_view value) {
  try {
    return decode(seq, value);
  } catch (const Error& error) {
    view.report_damage(fmt::format("record {}: {}", seq, error.what()));
  }
}

const std::string& text_in(const View& view, TextCache& cache, Seq seq) {
  return load(view, cache, seq, kMaxDepth);
}

StoredReader::StoredReader(std::shared_ptr<Database> database, size_t cache_bytes)
    : view_(std::move(database), View::As::kOfNow), first_(first_in(view_)), cache_(cache_bytes) {
  if (const auto newest = view_.last(Range::prefixed(key_in(Table::kRecords)))) {
    last_ = seq_ending(newest->key);
  }
}

Record StoredReader::complete(Seq seq, std::string_view value, Objects objects) const {
  Stored stored = decode_in(view_, seq, value);
  const auto unpacked = [&]() -> const std::string& {
    const std::string* cached = cache_.find(seq);
    return cached != nullptr ? *cached : unpack(view_, cache_, seq, stored.text, kMaxDepth);
  };
  if (auto* seen = std::get_if<Observation>(&stored.record.body)) {
    if (objects == Objects::kWith) seen->object = unpacked();
  } else if (auto* decision = std::get_if<Decision>(&stored.record.body)) {
    if (!stored.text.bytes.empty()) decision->plan = Json::parse(unpacked());
  }
  return std::move(stored.record);
}

std::optional<Record> StoredReader::record(Seq seq, Objects objects) const {
  if (seq == 0 || seq > last_) return std::nullopt;
  if (const auto value = value_in(view_, seq)) return complete(seq, *value, objects);
  if (seq >= first_) report_missing(view_, seq);
  return std::nullopt;
}

Seq StoredReader::position_at(Time time) const {
  // Times never decrease, so the answer is in [low, high].
  Seq low = 0;
  Seq high = last_;
  while (low < high) {
    const Seq middle = high - (high - low) / 2;
    std::optional<Seq> in_time;
    scan_values(middle, high, [&](Seq seq, std::string_view value) {
      if (decode_in(view_, seq, value).record.time <= time) in_time = seq;
      return false;
    });
    if (in_time) {
      low = *in_time;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

void StoredReader::scan_values(Seq from, Seq to, const ValueVisitor& visit) const {
  to = std::min(to, last_);
  const auto kept = [&](auto key, auto value) { return visit(seq_ending(key), value); };
  if (first_ > 1 &&
      !view_.scan(seq_range(key_in(Table::kKept), from, std::min(to, first_ - 1)), kept)) {
    return;
  }
  Seq next = std::max(from, first_);
  const bool ended =
      view_.scan(seq_range(key_in(Table::kRecords), next, to), [&](auto key, auto value) {
        if (seq_ending(key) != next) report_missing(view_, next);
        return visit(next++, value);
      });
  if (ended && next <= to) report_missing(view_, next);
}

void StoredReader::scan(Seq from, Seq to, Objects objects, const Visitor& visit) const {
  scan_values(from, to, [&](Seq seq, auto value) { return visit(complete(seq, value, objects)); });
}

void StoredReader::follow(const Range& range, Objects objects, const Visitor& visit) const {
  view_.scan(range, [&](auto key, auto) {
    // Retention drops a record before the entries that lead to it.
    const auto found = record(seq_ending(key), objects);
    return !found || visit(*found);
  });
}

void StoredReader::history(const ObjectKey& key, Objects objects, const Visitor& visit) const {
  const Range range = history_range(key, last_);
  if (view_.scan(range, [](auto, auto value) { return !Mark::decode(value).late; })) {
    follow(range, objects, visit);
    return;
  }
  Lives lives;
  follow(range, Objects::kWithout, [&](const Record& each) {
    lives.add(each.seq, *each.as<Observation>());
    return true;
  });
  lives.tell([&](Seq seq) { return record(seq, objects).value(); }, visit);
}

void StoredReader::decisions(const ObjectKey& key, const Visitor& visit) const {
  follow(seq_range(key_in(Table::kDecisions, name_of(key)), 0, last_), Objects::kWith, visit);
}

std::optional<Record> StoredReader::state(const ObjectKey& key, Seq at) const {
  Range range = history_range(key, at);
  while (auto entry = view_.last(range)) {
    if (!Mark::decode(entry->value).late) return record(seq_ending(entry->key), Objects::kWith);
    range.to = std::move(entry->key);
  }
  return std::nullopt;
}

Seq StoredReader::epoch_at(Seq at) const {
  const auto entry = view_.last(seq_range(key_in(Table::kEpochs), first_, at));
  return entry ? seq_ending(entry->key.substr(1, kSeqBytes)) : 0;
}

std::vector<Seq> StoredReader::epoch_state(Seq epoch, const Scope& scope) const {
  std::vector<Seq> seqs;
  const std::string prefix = key_in(Table::kEpochs, epoch);
  view_.scan(Range::prefixed(prefix + scope_prefix(scope)), [&](auto key, auto value) {
    if (!value.empty() && in_scope(key_named(key.substr(prefix.size())), scope)) {
      decode_seqs(value, seqs);
    }
    return true;
  });
  std::ranges::sort(seqs);
  return seqs;
}

void StoredReader::unfold(const Scope& scope, Seq at,
                          const std::function<void(Stored&)>& visit) const {
  const auto take = [&](Seq seq, std::string_view value) {
    if (!holds_observation(value)) return true;
    Stored stored = decode_in(view_, seq, value);
    const Observation& seen = *stored.record.as<Observation>();
    if (!seen.late && in_scope(seen.key, scope)) visit(stored);
    return true;
  };
  const Seq epoch = epoch_at(at);
  for (const Seq seq : epoch_state(epoch, scope)) {
    const auto value = value_in(view_, seq);
    if (!value) report_missing(view_, seq);
    take(seq, *value);
  }
  scan_values(epoch + 1, at, take);
}

std::map<std::string, Seq> StoredReader::alive(const Scope& scope, Seq at) const {
  std::map<std::string, Seq> seqs;
  unfold(scope, at, [&](const Stored& stored) {
    const Observation& seen = *stored.record.as<Observation>();
    if (seen.change == Observation::Change::kDeleted) {
      seqs.erase(name_of(seen.key));
    } else {
      seqs[name_of(seen.key)] = stored.record.seq;
    }
  });
  return seqs;
}

void StoredReader::state(const Scope& scope, Seq at, const Visitor& visit) const {
  for (const auto& [name, seq] : alive(scope, at)) {
    if (!visit(record(seq, Objects::kWith).value())) return;
  }
}

void StoredReader::names(const Scope& scope,
                         const std::function<bool(const ObjectKey&)>& visit) const {
  const auto history = [](const std::string& prefix) {
    return Range::prefixed(key_in(Table::kHistory, prefix));
  };
  Range rest = history(scope_prefix(scope));
  while (const auto entry = view_.first(rest)) {
    const ObjectKey key = key_named(entry->key.substr(1));
    if (in_scope(key, scope)) {
      if (!visit(key)) return;
      rest.from = history(name_of(key)).to;
    } else if (key.ns < scope.ns) {
      rest.from = history(name_prefix(key.kind, scope.ns)).from;
    } else {
      rest.from = history(name_prefix(key.kind)).to;
    }
  }
}

std::optional<ObjectKey> StoredReader::key_of(const std::string& uid) const {
  std::optional<ObjectKey> key;
  follow(Range::prefixed(uid_prefix(Table::kVersions, uid)), Objects::kWithout,
         [&](const Record& found) {
           if (found.as<Observation>()->uid == uid) key = found.as<Observation>()->key;
           return !key;
         });
  return key;
}

std::vector<ObjectKey> StoredReader::children_of(const std::string& uid) const {
  std::vector<ObjectKey> keys;
  Range rest = Range::prefixed(uid_prefix(Table::kParents, uid));
  while (const auto entry = view_.last(rest)) {
    const auto found = record(seq_ending(entry->key), Objects::kWithout);
    if (found && std::ranges::count(found->as<Observation>()->parents, uid) > 0) {
      keys.push_back(found->as<Observation>()->key);
    }
    // One record of each child is enough.
    rest.to = entry->key.substr(0, entry->key.size() - (found ? kSeqBytes : 0));
  }
  std::ranges::sort(keys);
  return keys;
}

std::vector<Resource> StoredReader::resources() const {
  std::map<std::string, Resource> by_kind;
  for (const Table table : {Table::kFollowed, Table::kObserved}) {
    view_.scan(Range::prefixed(key_in(table)), [&](auto key, auto value) {
      by_kind.emplace(key.substr(1), decode_resource(value));
      return true;
    });
  }
  std::vector<Resource> all;
  for (auto& [kind, resource] : by_kind) all.push_back(std::move(resource));
  return all;
}

std::vector<Record> StoredReader::coverage() const {
  std::vector<Record> all;
  follow(Range::prefixed(key_in(Table::kCoverage)), Objects::kWithout, [&](const Record& found) {
    all.push_back(found);
    return true;
  });
  return all;
}

std::optional<Record> StoredReader::settings_at(Seq at) const {
  const auto entry = view_.last(seq_range(key_in(Table::kSettings), 0, at));
  return entry ? record(seq_ending(entry->key), Objects::kWith) : std::nullopt;
}

}  // namespace logbook::store
