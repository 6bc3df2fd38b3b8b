#include "test/reconcile/engine_fixture.h"

namespace logbook {
namespace {

using Scheduling = EngineTest;

TEST_F(Scheduling, ADeferrableStatusGivesWayToItsSuccessor) {
  start();
  deploy({{"slow", true}});
  run(500ms);
  server.patch(kOwner, {{"spec", {{"slow", false}}}});
  run(5s);
  EXPECT_EQ(sent(kPatch, "/status"), 1);
}

TEST_F(Scheduling, ADeferrableStatusWithNoSuccessorIsStillSent) {
  start();
  deploy({{"slow", true}});
  run(3500ms);
  EXPECT_EQ(state(), "pending");
}

TEST_F(Scheduling, TheLastStatusOfABurstWaitsAsLongAsTheFirstWouldHave) {
  start();
  const auto other = [](int i) { return ObjectKey{sim::kRevision, "shop", std::to_string(i)}; };
  for (int i = 0; i < 39; ++i) deploy({{"slow", true}}, other(i));
  deploy({{"slow", true}});
  run(5s);
  for (int i = 0; i < 39; ++i) server.patch(other(i), {{"spec", {{"slow", false}}}});
  run(4s);
  EXPECT_EQ(sent(kPatch, "/status"), 39);
  run(2s);
  EXPECT_EQ(state(), "pending");
}

TEST_F(Scheduling, ADeferrableStatusThatFailedOnceIsStillSent) {
  start();
  bool failed = false;
  link.fate = [&](const kube::Request& request) {
    if (!request.path.ends_with("/status") || std::exchange(failed, true)) return sim::Fate();
    return sim::Fate{.answer = kube::Response(), .arrives = false};
  };
  deploy({{"slow", true}});
  run(10s);
  EXPECT_TRUE(failed);
  EXPECT_EQ(state(), "pending");
}

TEST_F(Scheduling, InABurstTheFirstIsDoneBeforeTheLastIsBegun) {
  start();
  for (int i = 0; i < 100; ++i)
    deploy({{"image", "a"}}, {sim::kRevision, "shop", std::to_string(i)});
  loop.run_until([&] { return sent(kPatch, "/status") > 0; }, 10s);
  EXPECT_LE(sent(kPost, "/images"), 2 * options.limits.news.per_namespace);
}

// A hundred owners whose creates wait on a webhook that never answers.
class StuckWebhook : public EngineTest, public testing::WithParamInterface<int> {
 protected:
  StuckWebhook() {
    link.fate = [this](const kube::Request& request) {
      if (request.method != kPost || request.body.find("hangs") == std::string::npos) {
        return sim::Fate();
      }
      ++hung;
      return sim::Fate{.back = 10s, .answer = kube::Response{500}, .arrives = false};
    };
    start();
    for (int i = 0; i < 100; ++i) {
      const std::string ns = "stuck-" + std::to_string(i % GetParam());
      server.create(sim::manifest({sim::kNamespace, "", ns}));
      deploy({{"image", "hangs"}}, {sim::kRevision, ns, std::to_string(i)});
    }
  }

  int hung = 0;
};

INSTANTIATE_TEST_SUITE_P(InThisManyNamespaces, StuckWebhook, testing::Values(1, 7, 100));

TEST_P(StuckWebhook, HoldsUpNoOtherNamespaceAtAnyTime) {
  for (int i = 0; i < 12; ++i) {
    const ObjectKey key{sim::kRevision, "shop", std::to_string(i)};
    deploy({{"image", "a"}}, key);
    run(1100ms);
    EXPECT_EQ(live(key)["status"]["state"], "ready") << i;
    run(3s);
  }
}

TEST_P(StuckWebhook, GetsEveryFirstTryAndThenOnlyAsManyRetriesAsTheirLaneHolds) {
  run(9s);
  EXPECT_EQ(hung, 100);
  run(1min);
  hung = 0;
  run(10s);
  EXPECT_GT(hung, 0);
  EXPECT_LE(hung, options.limits.retries.total + options.limits.retries.stalled);
}

TEST_P(StuckWebhook, DoesNotHoldUpTheOwnerWhoseSpecIsMended) {
  run(1min);
  const ObjectKey mended{sim::kRevision, "stuck-0", "0"};
  server.patch(mended, {{"spec", {{"image", "a"}}}});
  run(11s);  // its own create may have just left
  EXPECT_EQ(live(mended)["status"]["state"], "ready");
}

TEST_F(Scheduling, AnOldObjectThatNeverRestsDoesNotKeepANewOneWaiting) {
  options.limits.news = {.per_namespace = 1, .total = 1};
  start_settled();
  link.fate = [](const kube::Request&) { return sim::Fate{.back = 50ms}; };
  const ObjectKey younger{sim::kRevision, "shop", "younger"};
  for (int i = 0; i < 1500; ++i) {
    server.patch(kOwner, {{"spec", {{"image", std::to_string(i)}}}});
    run(20ms);
    if (i == 10) deploy({{"image", "a"}}, younger);
  }
  EXPECT_EQ(live(younger)["status"]["state"], "ready");
}

TEST_F(Scheduling, AStandbyKeepsNothingOfObjectsThatHaveGone) {
  election = {.ns = "shop", .identity = "a"};
  set_leader("b");
  start();
  for (int i = 0; i < 20; ++i) deploy({}, {sim::kRevision, "shop", std::to_string(i)});
  run();
  EXPECT_EQ(replica->engine()->tasks(), 20);
  for (int i = 1; i < 20; ++i) server.remove({sim::kRevision, "shop", std::to_string(i)});
  run();
  EXPECT_EQ(replica->engine()->tasks(), 1);
}

}  // namespace
}  // namespace logbook
