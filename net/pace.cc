#include "net/pace.h"

#include <algorithm>

namespace logbook::net {
namespace {

constexpr Duration kShortestBeat = 5ms;
constexpr Duration kLongestBeat = 50ms;
constexpr int kBeatsAnAnswer = 3;
constexpr int kAnswersAveraged = 16;
// Beats that were not needed are saved up, to this much.
constexpr Duration kMaxSaved = 3s;

}  // namespace

void Pace::server_took(Duration latency) {
  // Capped, so that one stalled request does not slow the next hundred.
  const Duration counted = std::min(latency, 4 * kBeatsAnAnswer * kLongestBeat);
  latency_ += (counted - latency_) / kAnswersAveraged;
}

Duration Pace::next_beat(Duration now) {
  const Duration beat = std::clamp(latency_ / kBeatsAnAnswer, kShortestBeat, kLongestBeat);
  next_beat_ = std::clamp(next_beat_ + beat, now - kMaxSaved, now + beat);
  return next_beat_;
}

}  // namespace logbook::net
