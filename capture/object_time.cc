#include "capture/object_time.h"

#include <simdjson.h>

#include <algorithm>

#include "base/json_text.h"

namespace logbook::capture {
namespace {

namespace dom = simdjson::dom;
using Field = simdjson::simdjson_result<dom::element>;

constexpr int64_t kMaxGraceSeconds = int64_t{1} << 32;

std::string_view text_of(Field field) {
  std::string_view text;
  return field.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

// Kubernetes writes UTC, so the latest text is the latest time, and only that one is parsed.
class Latest {
 public:
  void take(Field field) { text_ = std::max(text_, text_of(field)); }
  void take_each(Field list, std::initializer_list<const char*> members) {
    dom::array items;
    if (list.get(items) != simdjson::SUCCESS) return;
    for (const dom::element item : items) {
      for (const char* member : members) take(item[member]);
    }
  }
  std::optional<Time> time() const { return parse_time(text_); }

 private:
  std::string_view text_;
};

}  // namespace

std::optional<Time> object_time(std::string_view object) {
  thread_local dom::parser parser;
  if (parser.max_depth() <= kMaxJsonDepth &&
      parser.allocate(object.size(), kMaxJsonDepth + 1) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  const Field root = parser.parse(object.data(), object.size());
  const Field metadata = root["metadata"];
  Latest latest;
  latest.take(metadata["creationTimestamp"]);
  latest.take_each(metadata["managedFields"], {"time"});
  latest.take_each(root["status"]["conditions"],
                   {"lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"});
  latest.take(root["lastTimestamp"]);
  latest.take(root["eventTime"]);
  latest.take(root["series"]["lastObservedTime"]);
  if (text_of(root["kind"]) == "Lease") latest.take(root["spec"]["renewTime"]);

  // A deletionTimestamp is a deadline, not a moment that has been.
  const std::string_view deadline = text_of(metadata["deletionTimestamp"]);
  std::optional<Time> asked = deadline.empty() ? std::nullopt : parse_time(deadline);
  if (int64_t grace = 0;
      asked && metadata["deletionGracePeriodSeconds"].get(grace) == simdjson::SUCCESS) {
    *asked -= std::clamp<int64_t>(grace, 0, kMaxGraceSeconds) * 1s;
  }
  return std::max(latest.time(), asked);
}

}  // namespace logbook::capture
