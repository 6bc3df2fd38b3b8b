#pragma once

// From workloads to their pods.

#include <string>
#include <vector>

#include "logbook/object.h"
#include "store/reader.h"

namespace logbook::query {

// Whether it is one of Kubernetes' kinds that have a pod template.
bool makes_pods(const std::string& kind);
// A pod itself, or a workload's template for one: `metadata` and `spec`.
const Json& pod_template(const Object& object);
// Whether a Service's selector, or the matchLabels of another, takes these labels.
bool selects(const Json& selector, const Json& labels);
bool is_ready(const Object& object);  // by its Ready condition
// Whether the pod is meant to end, as a Job's is.
bool runs_to_completion(const Object& pod);

// The pods that lived after record `at` and were owned, at any remove, by the object with this UID.
// Of very many, a sample.
std::vector<Object> pods_of(const Reader& log, const std::string& uid, Seq at);

// The pod's last Event with this reason up to record `at`; empty if there is none.
std::string last_event_message(const Reader& log, const Object& pod, std::string_view reason,
                               Seq at);

}  // namespace logbook::query
