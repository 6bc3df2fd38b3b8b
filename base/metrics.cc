#include "base/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>
#include <string_view>

namespace logbook::metrics {
namespace {

prometheus::Registry& registry() {
  static prometheus::Registry instance;
  return instance;
}

template <typename Metric>
prometheus::Family<Metric>& family(const char* name, const char* help,
                                   prometheus::detail::Builder<Metric> (*builder)()) {
  static std::mutex mutex;
  static std::map<std::string_view, prometheus::Family<Metric>*> families;  // guarded by mutex
  const std::lock_guard lock(mutex);
  auto& found = families[name];
  if (found == nullptr) found = &builder().Name(name).Help(help).Register(registry());
  return *found;
}

}  // namespace

prometheus::Counter& counter(const char* name, const char* help, const Labels& labels) {
  return family(name, help, prometheus::BuildCounter).Add(labels);
}

prometheus::Gauge& gauge(const char* name, const char* help, const Labels& labels) {
  return family(name, help, prometheus::BuildGauge).Add(labels);
}

prometheus::Histogram& latency(const char* name, const char* help, const Labels& labels) {
  static const prometheus::Histogram::BucketBoundaries buckets{1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01,
                                                               0.03, 0.1,  0.3,  1,    3,    10};
  return family(name, help, prometheus::BuildHistogram).Add(labels, buckets);
}

std::string expose() { return prometheus::TextSerializer().Serialize(registry().Collect()); }

}  // namespace logbook::metrics
