#include "watcher/coverage.h"

#include "base/error.h"
#include "base/logging.h"
#include "base/metrics.h"
#include "base/text.h"

namespace logbook {
namespace {

using enum Coverage::State;

constexpr size_t kMaxReasonBytes = 500;

prometheus::Counter& holes() {
  return metrics::counter("logbook_holes_total", "Holes that the watcher has recorded.");
}

}  // namespace

CoverageBook::CoverageBook(Journal& journal) : journal_(journal) {
  holes();  // a series that starts at zero lets an alert see the first hole
  try {
    for (const Record& record : journal.log().read()->coverage()) {
      const Coverage& coverage = *record.as<Coverage>();
      if (coverage.state != kHole) last_words_[{coverage.resource.kind, coverage.ns}] = coverage;
    }
  } catch (const Error& error) {
    // A damaged store must not stop recording. The cost is saying some things twice.
    logging::warn("cannot read what was followed before: {}", error.what());
  }
}

std::vector<kube::Collection> CoverageBook::followed() const {
  std::vector<kube::Collection> collections;
  for (const auto& [scope, word] : last_words_) {
    if (word.state == kFollowed) collections.push_back({word.resource, word.ns});
  }
  return collections;
}

void CoverageBook::follow(const kube::Collection& collection) {
  const Coverage* last = last_word(collection);
  if (last && last->state == kFollowed && last->resource == collection.resource) return;
  write({.state = kFollowed, .resource = collection.resource, .ns = collection.ns});
}

void CoverageBook::drop(const kube::Collection& collection, const std::string& reason) {
  const Coverage* last = last_word(collection);
  if (last && last->state == kDropped) return;
  if (const auto cursor = journal_.cursor(collection.resource.kind, collection.ns);
      last && cursor) {
    hole(collection, cursor->time, reason);
  }
  write({.state = kDropped,
         .resource = collection.resource,
         .ns = collection.ns,
         .reason = std::string(truncated(reason, kMaxReasonBytes))});
}

void CoverageBook::remove(const kube::Collection& collection) {
  for (const Journal::Head& head : journal_.heads({collection.resource.kind, collection.ns})) {
    journal_.infer_deletion(head.key, head.uid, Observation::Source::kList);
  }
  drop(collection, "the server no longer has this kind");
  // If the kind comes back it is listed, since its versions may have started afresh.
  if (auto cursor = journal_.cursor(collection.resource.kind, collection.ns)) {
    cursor->resource_version.clear();
    journal_.observe({}, cursor);
  }
}

void CoverageBook::hole(const kube::Collection& collection, Time since, const std::string& reason,
                        bool rewound) {
  const std::string_view brief = truncated(reason, kMaxReasonBytes);
  logging::warn("changes to {} since {} may be missing: {}", collection.text(), format_time(since),
                printable(brief));
  holes().Increment();
  journal_.append(
      Coverage{kHole, collection.resource, collection.ns, since, std::string(brief), rewound});
}

const Coverage* CoverageBook::last_word(const kube::Collection& collection) const {
  const auto found = last_words_.find({collection.resource.kind, collection.ns});
  return found == last_words_.end() ? nullptr : &found->second;
}

void CoverageBook::write(const Coverage& coverage) {
  journal_.append(coverage);
  last_words_[{coverage.resource.kind, coverage.ns}] = coverage;
}

}  // namespace logbook
