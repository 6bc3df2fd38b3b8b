#include "net/pace.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace logbook::net {
namespace {

class PaceTest : public testing::Test {
 protected:
  // Wakes so often, with an event always waiting. Returns the last pause.
  Duration wake(int times) {
    Duration pause{};
    for (int n = 0; n < times; ++n) {
      pause = std::max(pace_.next_beat(now_) - now_, Duration::zero());
      now_ += pause;
    }
    return pause;
  }

  void answer(int times, Duration latency) {
    for (int n = 0; n < times; ++n) pace_.server_took(latency);
  }

  Pace pace_;
  Duration now_ = 1h;
};

TEST_F(PaceTest, ABurstAfterAQuietSpellNeverWaits) {
  EXPECT_EQ(wake(500), 0ms);
  EXPECT_EQ(wake(500), 5ms);
  now_ += 3s;
  EXPECT_EQ(wake(500), 0ms);
}

TEST_F(PaceTest, TheBeatFollowsTheServerWithinBounds) {
  answer(200, 90ms);
  EXPECT_EQ(std::chrono::round<std::chrono::milliseconds>(wake(1000)), 30ms);
  answer(200, 10s);
  EXPECT_EQ(wake(1000), 50ms);
  answer(200, 1ms);
  EXPECT_EQ(wake(1000), 5ms);
}

TEST_F(PaceTest, OneStalledRequestHardlyCounts) {
  answer(1, 30s);
  EXPECT_LT(wake(1000), 15ms);
}

}  // namespace
}  // namespace logbook::net
