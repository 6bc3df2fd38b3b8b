#include "api/findings_metric.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/clock.h"
#include "base/logging.h"
#include "base/metrics.h"
#include "query/budget.h"
#include "query/findings/tally.h"

namespace logbook::api {
namespace {

constexpr Duration kInterval = 30s;
constexpr Duration kLongestInterval = 5min;
constexpr int kRestPerWork = 200;        // so that counting takes about half a percent of a core
constexpr size_t kCacheBytes = 1 << 20;  // it reads few things twice

void publish(const std::array<size_t, query::kFindingTypes.size()>& counts) {
  for (size_t type = 0; type < counts.size(); ++type) {
    metrics::gauge("logbook_findings",
                   "Objects with a finding in the last hour, or one that stands.",
                   {{"type", std::string(query::kFindingTypes.at(type))}})
        .Set(static_cast<double>(counts.at(type)));
  }
}

}  // namespace

std::jthread keep_findings_metric(const Log& log) {
  publish({});
  return std::jthread([&log](const std::stop_token& stop) {
    query::Tally tally;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    Duration rest = kInterval;
    while (!stopped.wait_for(lock, stop, rest, [&] { return stop.stop_requested(); })) {
      try {
        query::Admission admission(query::Budget::of_process(),
                                   {[&] { return stop.stop_requested(); }});
        const Time began = wall_time();
        ReadOptions options = admission.read_options();
        options.cache_bytes = kCacheBytes;
        publish(tally.count(*log.read(std::move(options)), wall_time()));
        rest = std::clamp(kRestPerWork * (wall_time() - began), kInterval, kLongestInterval);
      } catch (const std::exception& error) {
        if (!stop.stop_requested())
          logging::warn("findings could not be counted: {}", error.what());
      }
    }
  });
}

}  // namespace logbook::api
