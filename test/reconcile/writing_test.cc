#include "test/reconcile/engine_fixture.h"

namespace logbook {
namespace {

using Writing = EngineTest;

std::optional<sim::Reply> refuse_images(Json& object, const Object*) {
  if (object["kind"] != "Image") return std::nullopt;
  return sim::Reply::failure(403, "Forbidden", "exceeded quota");
}

TEST_F(Writing, ReadsItsOwnWritesWithEveryStreamLate) {
  start();
  link.hold(sim::kImage);
  deploy();
  run(1ms);
  run(1ms);
  link.hold(sim::kRevision);
  run();
  EXPECT_EQ(state(), "ready");
  EXPECT_EQ(sent(kPost, "/images") + sent(kPatch, ""), 2);
}

class WritingBehindAQueue : public EngineTest {
 protected:
  WritingBehindAQueue() : EngineTest({.max_disk_wait = 1min}) {}
};

TEST_F(WritingBehindAQueue, ADecisionIsOnDiskBeforeItsActionsAreSent) {
  start();
  std::vector<bool> on_disk;
  link.fate = [&](const kube::Request& request) {
    if (request.method != kGet) on_disk.push_back(log->wait_past(journal.last() - 1, 0s));
    return sim::Fate();
  };
  deploy();
  run();
  EXPECT_EQ(on_disk, (std::vector{true, true}));
}

TEST_F(Writing, NothingIsSentAtRestOrAfterARestart) {
  start_settled();
  start();
  run(1min);
  EXPECT_EQ(sent(kPost, "") + sent(kPatch, "") + sent(kGet, "/web"), 0);
  EXPECT_TRUE(replica->engine()->at_rest());
}

TEST_F(Writing, AConflictIsSettledByAReadAndNotByTheStream) {
  start_settled();
  link.hold(sim::kImage);
  server.patch(kChild, {{"metadata", {{"labels", {{"a", "b"}}}}}});
  server.patch(kOwner, {{"spec", {{"image", "b"}}}});
  run();
  EXPECT_EQ(live(kChild)["spec"]["image"], "b");
  EXPECT_EQ(outcomes(Result::kConflict).size(), 1);
}

TEST_F(Writing, ACreateWhoseAnswerIsLostIsNotSentAgain) {
  start();
  link.hold(sim::kImage);
  link.fate = [](const kube::Request& request) {
    return request.method == kPost ? sim::Fate{.answer = kube::Response()} : sim::Fate();
  };
  deploy();
  run(5s);
  EXPECT_EQ(sent(kPost, "/images"), 1);
  EXPECT_EQ(state(), "ready");
}

TEST_F(Writing, TheStatusWaitsForAWriteThatIsInDoubt) {
  start();
  link.fate = [](const kube::Request& request) {
    if (request.method != kPost) return sim::Fate();
    return sim::Fate{.answer = kube::Response(), .arrives = false};
  };
  deploy();
  run(1min);
  EXPECT_EQ(state(), nullptr);
}

TEST_F(Writing, ARefusalReachesTheStatusIsFoldedIntoOneEventAndClears) {
  deploy();
  server.admit = refuse_images;
  start();
  run(3min);
  EXPECT_EQ(state(), "exceeded quota");
  EXPECT_EQ(sent(kPost, "/events"), 1);
  EXPECT_GT(sent(kPatch, "/events"), 0);
  EXPECT_LT(sent(kPost, "/images"), 20);
  server.admit = nullptr;
  run(31s);
  EXPECT_EQ(state(), "ready");
}

TEST_F(Writing, ARefusalClearsWhenSomeoneElseMakesTheChange) {
  start_settled();
  server.admit = refuse_images;
  server.patch(kOwner, {{"spec", {{"image", "b"}}}});
  run(1min);
  ASSERT_EQ(state(), "exceeded quota");
  server.admit = nullptr;
  server.patch(kChild, {{"spec", {{"image", "b"}}}});
  run(1min);
  EXPECT_EQ(state(), "ready");
}

TEST_F(Writing, AReconcilerThatDropsARefusedWriteStillBacksOff) {
  controller.reconcilers = [](const Json&) {
    const auto plan = [](const Pass& pass) {
      return pass.feedback.refusals.empty() ? keep_image(pass, "") : Plan();
    };
    return std::vector<Reconciler>{{"image", sim::kRevision, plan}};
  };
  deploy();
  server.admit = refuse_images;
  start();
  run(3min);
  EXPECT_LT(sent(kPost, "/images"), 20);
}

TEST_F(Writing, AFieldThatAWebhookRewritesGetsOneWriteAndThenRest) {
  start_settled();
  server.admit = [](Json& object, const Object*) -> std::optional<sim::Reply> {
    if (object["kind"] == "Image") object.edit("spec").set("image", "mirror");
    return std::nullopt;
  };
  server.patch(kOwner, {{"spec", {{"image", "b"}}}});
  run();
  server.patch(kChild, {{"metadata", {{"labels", {{"a", "b"}}}}}});
  run(1min);
  EXPECT_EQ(sent(kPatch, "/images"), 1);
}

TEST_F(Writing, TooManyRequestsMeansWaitAsLongAsAsked) {
  start();
  link.fate = [&](const kube::Request& request) {
    if (request.method != kPost || !outcomes(Result::kRefused).empty()) return sim::Fate();
    return sim::Fate{.answer = kube::Response{429, "", 5s}, .arrives = false};
  };
  deploy();
  run(4s);
  EXPECT_TRUE(live(kChild).is_null());
  run(2s);
  EXPECT_EQ(state(), "ready");
}

TEST_F(Writing, NothingLeavesOnceLeadershipIsLostDuringAFence) {
  election = {.ns = "shop", .identity = "a"};
  start_settled();
  link.fate = [&](const kube::Request& request) {
    if (!request.path.ends_with("/revisions/web")) return sim::Fate();
    set_leader("b");
    return sim::Fate{.back = 100ms};
  };
  server.remove(kChild);
  run();
  EXPECT_EQ(sent(kGet, "/revisions/web"), 1);
  EXPECT_EQ(sent(kPost, ""), 0);
}

TEST_F(Writing, ADryRunOnlyLogsWhatItWouldSend) {
  options.dry_run = true;
  deploy();
  start();
  run(1min);
  EXPECT_EQ(sent(kPost, "") + sent(kPatch, ""), 0);
  EXPECT_EQ(outcomes(Result::kWithheld).size(), 2);
}

TEST_F(Writing, APlanOfManyWritesIsSentAFewAtATime) {
  const Reconciler many{"many", sim::kRevision, [](const Pass& pass) {
                          Plan plan;
                          for (int i = 0; i < 100; ++i) {
                            const ObjectKey key{sim::kImage, "shop", std::to_string(i)};
                            if (pass.view.get(key).present()) continue;
                            plan.create_child(pass.subject, sim::manifest(key), "");
                          }
                          return plan;
                        }};
  controller.reconcilers = [&](const Json&) { return std::vector{many}; };
  link.fate = [](const kube::Request& request) {
    return sim::Fate{.back = request.method == kPost ? 5s : 1ms};
  };
  deploy();
  start();
  EXPECT_EQ(sent(kPost, "/images"), 32);
  run(20s);
  EXPECT_EQ(sent(kPost, "/images"), 100);
}

}  // namespace
}  // namespace logbook
