#pragma once

// The process's Prometheus metrics. A series exists from its first use, and any thread may use it.
// Label values must come from a bounded set: never an object's name.

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <map>
#include <string>

namespace logbook::metrics {

using Labels = std::map<std::string, std::string>;

prometheus::Counter& counter(const char* name, const char* help, const Labels& labels = {});
prometheus::Gauge& gauge(const char* name, const char* help, const Labels& labels = {});
// In seconds, with buckets from 10 microseconds to 10 seconds.
prometheus::Histogram& latency(const char* name, const char* help, const Labels& labels = {});

// Every series, in the text exposition format.
std::string expose();

}  // namespace logbook::metrics
