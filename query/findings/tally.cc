#include "query/findings/tally.h"

#include <algorithm>

#include "query/findings/detectors.h"
#include "query/kinds.h"

namespace logbook::query {
namespace {

// The names to examine, gathered from stretches of the log.
class Leads {
 public:
  Leads(const Reader& log, std::set<ObjectKey> names) : log_(log), names_(std::move(names)) {}

  // Returns the last record that it took in.
  Seq gather(Seq after, Seq to, bool only_deletions) {
    const size_t limit = names_.size() + Tally::kMostNamesAtOnce;
    log_.scan(after + 1, to, Reader::Objects::kWithout, [&](const Record& record) {
      const Observation* seen = record.as<Observation>();
      if (seen != nullptr && !is_event(seen->key.kind)) {
        const bool deleted = seen->change == Observation::Change::kDeleted;
        if (deleted || !only_deletions) names_.insert(seen->key);
        if (deleted) add_bereaved(*seen);
      }
      after = record.seq;
      return names_.size() < limit;
    });
    return after;
  }

  const std::set<ObjectKey>& names() const { return names_; }

 private:
  void add_bereaved(const Observation& deleted) {
    for (ObjectKey& child : log_.children_of(deleted.uid)) names_.insert(std::move(child));
    for (const std::string_view kind : referrer_kinds(deleted.key.kind))
      add_all(kind, deleted.key.ns);
    const std::string_view dependent = unowned_dependent_kind(deleted.key.kind);
    if (!dependent.empty()) add_all(dependent, "");
  }

  void add_all(std::string_view kind, const std::string& ns) {
    if (!listed_.emplace(kind, ns).second) return;
    log_.names({std::string(kind), ns}, [&](const ObjectKey& key) {
      names_.insert(key);
      return true;
    });
  }

  const Reader& log_;
  std::set<ObjectKey> names_;
  std::set<std::pair<std::string, std::string>> listed_;
};

}  // namespace

std::array<size_t, kFindingTypes.size()> Tally::count(const Reader& log, Time now) {
  const Seq start = log.position_at(now - kWindow);
  // A log that was replaced starts its numbers again.
  if (fresh_ > log.last()) *this = {};
  Leads leads(log, suspects_);
  ripe_ = leads.gather(std::max(ripe_, start), log.position_at(now - kDefaultPatience), false);
  fresh_ = leads.gather(std::max(fresh_, ripe_), log.last(), true);

  suspects_.clear();
  std::array<size_t, kFindingTypes.size()> counts{};
  for (const Finding& finding :
       findings_among({log, {start + 1, log.last()}, now}, leads.names())) {
    ++counts.at(static_cast<size_t>(finding.type));
    for (const Finding::Evidence& evidence : finding.evidence) suspects_.insert(evidence.key);
  }
  return counts;
}

}  // namespace logbook::query
