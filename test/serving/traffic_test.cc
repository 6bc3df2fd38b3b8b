// Where requests go, and which Revisions that keeps alive.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/yaml.h"
#include "test/serving/world.h"

namespace logbook::serving {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class TrafficTest : public testing::Test, public World {
 protected:
  void collect_at_once() {
    configure("config-gc",
              "{retain-since-create-time: disabled, retain-since-last-active-time: disabled,"
              " min-non-active-revisions: '0', max-non-active-revisions: '0'}");
  }
  std::string reachability(std::string_view revision) const {
    return get(kind::kAutoscaler, revision).spec()["reachability"].str();
  }
  void map_domain(
      std::string_view ref = "{apiVersion: serving.knative.dev/v1, kind: Service, name: web}") {
    apply(kind::kDomainMapping, "shop.org", "spec: {ref: " + std::string(ref) + "}");
  }
};

TEST_F(TrafficTest, TheOldRevisionStaysReachableUntilTheIngressIsReady) {
  for (const std::string_view name : {"null", "chosen-v1"}) {
    const std::string service = name == "null" ? "generated" : "chosen";
    const std::string old = name == "null" ? "generated-00001" : "chosen-v1";
    deploy(service, "dev.local/web:1", "null", name);
    ingress_follows = false;
    deploy(service, "dev.local/web:2");
    EXPECT_EQ(split(service), service + "-00002=100");
    EXPECT_EQ(reachability(old), "Reachable");
    ingress_follows = true;
    settle();
    EXPECT_EQ(reachability(old), "Unreachable");
  }
}

TEST_F(TrafficTest, TrafficGoesToARevisionOnlyBehindAFenceOnIt) {
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  deploy("web", "dev.local/web:2",
         "[{revisionName: web-00001, percent: 10}, {revisionName: web-00002, percent: 90}]");
  deploy("web", "dev.local/web:2",
         "[{revisionName: web-00001, percent: 20}, {revisionName: web-00002, percent: 80}]");
  std::vector<std::string> fenced;  // the Revisions, for each write to the Ingress
  for (const Action& action : writes) {
    if (action.target != key(kind::kIngress, "web")) continue;
    fenced.emplace_back();
    for (const ObjectKey& fence : action.fences) {
      if (fence.kind == kind::kRevision.name) fenced.back() += fence.name;
    }
  }
  EXPECT_THAT(fenced, ElementsAre("web-00001", "web-00002", "web-00001", ""));
}

TEST_F(TrafficTest, TheLatestReadyRevisionNeverFallsBack) {
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  apply(kind::kAutoscaler, "web-00002", "status: {serviceName: ''}");
  EXPECT_EQ(says(kind::kRevision, "web-00002"), "Unknown Deploying");
  EXPECT_EQ(get(kind::kService, "web").status()["latestReadyRevisionName"], "web-00002");
  EXPECT_EQ(split("web"), "web-00002=100");
}

TEST_F(TrafficTest, ARevisionThatWasRolledBackFromDoesNotReturnWhileTheNextStarts) {
  deploy("web", "dev.local/web:1", "null", "web-good");
  deploy("web", "dev.local/web:2", "null", "web-bad");
  wait(1min);
  deploy("web", "dev.local/web:1", "null", "web-good");
  pods_start = false;
  deploy("web", "dev.local/web:3", "null", "web-next");
  EXPECT_EQ(split("web"), "web-good=100");
}

TEST_F(TrafficTest, APinnedRevisionThatDoesNotExistIsReportedBehindFencesAndThenRests) {
  deploy("web", "dev.local/web", "[{revisionName: web-v9, percent: 100}]");
  EXPECT_EQ(says(kind::kService, "web"), "False RevisionMissing");
  EXPECT_EQ(get(kind::kConfiguration, "web").annotation(annotation::kRoutes), "web");
  write(kind::kRoute, "web", "status: null");
  const Action report = plan("route", "web").actions.at(0);
  EXPECT_THAT(report.fences, Contains(key(kind::kRevision, "web-v9")));
  EXPECT_THAT(report.fences, Contains(key(kind::kConfiguration, "web")));
}

TEST_F(TrafficTest, ARevisionThatIsAboutToBeMadeIsNotMissing) {
  write(kind::kConfiguration, "web", "spec: {template: {metadata: {name: web-v1}}}");
  write(kind::kRoute, "front", "spec: {traffic: [{revisionName: web-v1, percent: 100}]}");
  EXPECT_EQ(plan("route", "front").actions.back().why, "it is not ready yet: RevisionMissing");
}

TEST_F(TrafficTest, TheRouteIsUpdatedOnlyAfterTheConfiguration) {
  deploy("web", "dev.local/web:1", "null", "web-v1");
  write(kind::kService, "web",
        "spec: {template: {metadata: {name: web-v2}}, traffic: [{revisionName: web-v2, percent: "
        "100}]}");
  for (const Action& each : plan("service", "web").actions)
    EXPECT_NE(each.target, key(kind::kRoute, "web"));
  settle();
  EXPECT_EQ(split("web"), "web-v2=100");
}

TEST_F(TrafficTest, ARevisionNameThatIsTakenMovesNoTraffic) {
  deploy("web", "dev.local/web:1", "null", "web-v1");
  deploy("web", "dev.local/web:2", "null", "web-v2");
  deploy("web", "dev.local/web:3", "[{revisionName: web-v1, percent: 100}]", "web-v1");
  EXPECT_EQ(says(kind::kService, "web"), "False RevisionNameTaken");
  EXPECT_EQ(split("web"), "web-v2=100");
}

TEST_F(TrafficTest, AnotherServicesRevisionIsNotRouted) {
  deploy("other", "dev.local/web");
  deploy("web", "dev.local/web", "[{revisionName: other-00001, percent: 100}]");
  EXPECT_EQ(says(kind::kService, "web"), "False RevisionNotOwned");
}

TEST_F(TrafficTest, NoTrafficMovesToARevisionThatCannotBeMarked) {
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  refused[kind::kRevision.name] = "frozen";
  deploy("web", "dev.local/web:2", "[{revisionName: web-00001, percent: 100}]");
  EXPECT_EQ(split("web"), "web-00002=100");
  EXPECT_THAT(message(kind::kService, "web"), HasSubstr("frozen"));
}

TEST_F(TrafficTest, AServiceMadeAgainWaitsForTheOldChildrenAndTakesNone) {
  deploy("web", "dev.local/web", "null", "web-v1");
  remove(kind::kService, "web");
  deploy("web", "dev.local/web", "null", "web-v1");
  const std::vector<std::pair<Kind, std::string_view>> old{
      {kind::kConfiguration, "web"}, {kind::kRoute, "web"},
      {kind::kRevision, "web-v1"},   {kind::kDeployment, "web-v1-deployment"},
      {kind::kAutoscaler, "web-v1"}, {kind::kCoreService, "web"},
      {kind::kIngress, "web"}};
  for (const auto& [kind, name] : old) {
    EXPECT_THAT(says(kind::kService, "web"), testing::StartsWith("Unknown")) << kind.name;
    remove(kind, name);
    settle();
  }
  EXPECT_EQ(says(kind::kService, "web"), "True");
  EXPECT_EQ(get(kind::kRevision, "web-v1").label(label::kServiceUid),
            get(kind::kService, "web").uid());
}

TEST_F(TrafficTest, ATeardownWritesOnlyTheRoutesFinalizer) {
  deploy("web", "dev.local/web");
  writes.clear();
  for (const Kind& each : {kind::kService, kind::kConfiguration, kind::kRoute}) {
    remove(each, "web");
    settle();
  }
  ASSERT_EQ(writes.size(), 1);
  EXPECT_FALSE(has(kind::kRoute, "web"));
}

TEST_F(TrafficTest, ARevisionAtNoPercentIsNotCollected) {
  collect_at_once();
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2", "[{revisionName: web-00001, percent: 0}, {percent: 100}]");
  deploy("web", "dev.local/web:3", "[{revisionName: web-00001, percent: 0}, {percent: 100}]");
  EXPECT_TRUE(has(kind::kRevision, "web-00001"));
  EXPECT_FALSE(has(kind::kRevision, "web-00002"));
}

TEST_F(TrafficTest, CollectionIsFencedOnTimeAndStoppedByAServiceThatNamesTheRevision) {
  configure("config-gc", "{min-non-active-revisions: '0'}");
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  EXPECT_EQ(plan("collector", "web").wake, now + 48h);
  now += 48h;
  EXPECT_THAT(plan("collector", "web").actions.at(0).fences,
              ElementsAre(key(kind::kConfiguration, "web"), key(kind::kRoute, ""),
                          key(kind::kService, ""), key(kind::kRevision, "web-00002")));
  write(kind::kService, "web", "spec: {traffic: [{revisionName: web-00001, percent: 100}]}");
  EXPECT_THAT(plan("collector", "web").actions, IsEmpty());
}

TEST_F(TrafficTest, RevisionsThatWereNeverRoutedAreCollectedButNotTheLatest) {
  collect_at_once();
  const auto stamp = [&](char version) {
    apply(kind::kConfiguration, "web",
          std::string("spec: {template: {spec: {containers: [{image: dev.local/v") + version +
              "}]}}}");
  };
  stamp('1');
  stamp('2');
  pods_start = false;
  stamp('3');
  EXPECT_FALSE(has(kind::kRevision, "web-00001"));
  EXPECT_TRUE(has(kind::kRevision, "web-00002"));
  EXPECT_TRUE(has(kind::kRevision, "web-00003"));
}

TEST_F(TrafficTest, ARefusedCollectionIsShownWithoutFailingTheConfiguration) {
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  refused[kind::kRevision.name] = "frozen";
  collect_at_once();
  EXPECT_EQ(says(kind::kConfiguration, "web", condition::kRevisionsCollected),
            "False DeletionFailed");
  EXPECT_EQ(says(kind::kService, "web"), "True");
  refused.clear();
  settle();
  EXPECT_EQ(says(kind::kConfiguration, "web", condition::kRevisionsCollected), "");
}

TEST_F(TrafficTest, ARoutesMarksGoWithItEvenIfItsFinalizerIsRemovedByHand) {
  configure("config-gc", "{}");
  apply(kind::kConfiguration, "web",
        "spec: {template: {spec: {containers: [{image: dev.local/web}]}}}");
  for (const std::string_view route : {"a", "b"})
    apply(kind::kRoute, route, "spec: {traffic: [{configurationName: web, percent: 100}]}");
  remove(kind::kRoute, "a");
  settle();
  EXPECT_EQ(get(kind::kRevision, "web-00001").annotation(annotation::kRoutes), "b");
  write(kind::kRoute, "b", "metadata: {finalizers: null}");
  remove(kind::kRoute, "b");
  settle();
  EXPECT_EQ(reachability("web-00001"), "Unreachable");
}

TEST_F(TrafficTest, ARolloutMovesInStepsAndEndsOnTime) {
  configure("config-network", "{rollout-duration: '4'}");
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  EXPECT_EQ(split("web"), "web-00001=99 web-00002=1");
  EXPECT_EQ(says(kind::kService, "web"), "Unknown RolloutInProgress");
  EXPECT_EQ(plan("route", "web").wake, now + 1s);
  wait(1s);
  EXPECT_EQ(split("web"), "web-00001=66 web-00002=34");
  EXPECT_EQ(get(kind::kService, "web").status()["traffic"].at(1)["percent"], 34);
  EXPECT_EQ(reachability("web-00001"), "Reachable");
  wait(1s);
  wait(1s);
  EXPECT_EQ(split("web"), "web-00002=100");
  EXPECT_EQ(says(kind::kService, "web"), "True");
}

TEST_F(TrafficTest, ARolloutThatIsOvertakenDrainsTheNewerRevisionFirst) {
  configure("config-network", "{rollout-duration: '4'}");
  deploy("web", "dev.local/web:1");
  deploy("web", "dev.local/web:2");
  wait(1s);
  deploy("web", "dev.local/web:3");
  EXPECT_EQ(split("web"), "web-00001=66 web-00002=33 web-00003=1");
  wait(1s);
  EXPECT_EQ(split("web"), "web-00001=66 web-00003=34");
}

TEST_F(TrafficTest, ATagHasItsOwnHostsAndCanBeMadeLocalAlone) {
  configure("config-features", "{tag-header-based-routing: Enabled}");
  deploy("web", "dev.local/web", "[{percent: 100}, {tag: next, percent: 0}]");
  const auto rules = [&] { return get(kind::kIngress, "web").spec()["rules"]; };
  EXPECT_EQ(rules().at(3)["hosts"].at(0), "next-web.shop.example.com");
  EXPECT_EQ(rules().at(0)["http"]["paths"].at(0)["headers"],
            parse_yaml("{Knative-Serving-Tag: {exact: next}}"));
  apply(kind::kCoreService, "next-web",
        "metadata: {labels: {networking.knative.dev/visibility: cluster-local}}");
  EXPECT_EQ(rules().size(), 3);
  deploy("web", "dev.local/web");
  EXPECT_FALSE(has(kind::kCoreService, "next-web"));
}

TEST_F(TrafficTest, AnyVisibilityLabelOnAPlaceholderKeepsItsTagPrivate) {
  deploy("web", "dev.local/web", "[{percent: 100}, {tag: next, percent: 0}]");
  apply(kind::kIngress, "web",
        "status: {privateLoadBalancer: null, publicLoadBalancer: {ingress: [{domain: "
        "public.example}]}}");
  ingress_follows = false;
  apply(kind::kCoreService, "next-web",
        "{metadata: {labels: {networking.knative.dev/visibility: private}}, spec: {externalName: "
        "other}}");
  EXPECT_THAT(get(kind::kIngress, "web").spec().dump(),
              testing::Not(HasSubstr("next-web.shop.example.com")));
  // Only the exact word insists on the private load balancer.
  EXPECT_EQ(get(kind::kCoreService, "next-web").spec()["externalName"], "public.example");
}

TEST_F(TrafficTest, TheStatusThatTheAutoscalerWaitsForIsNotHeldBack) {
  deploy("web", "dev.local/web");
  write(kind::kEndpoints, "web-00001-private", "subsets: null");
  settle();
  const auto is_held = [&](std::string_view change) {
    write(kind::kServerlessService, "web-00001", change);
    const bool held = plan("serverless-service", "web-00001").actions.at(0).deferrable;
    settle();
    return held;
  };
  EXPECT_FALSE(is_held("status: null"));
  EXPECT_FALSE(is_held("status: {privateServiceName: null}"));
  EXPECT_TRUE(is_held("spec: {numActivators: 3}"));
  remove(kind::kEndpoints, "web-00001-private");
  EXPECT_TRUE(is_held("status: null"));  // until Kubernetes has made those Endpoints
}

TEST_F(TrafficTest, AStatusWaitsOnlyWhereTheAutoscalerIsAboutToOutdateIt) {
  deploy("web", "dev.local/web");
  const auto is_held = [&](std::string_view reconciler) {
    return plan(reconciler, "web-00001").actions.back().deferrable;
  };
  write(kind::kServerlessService, "web-00001", "spec: {numActivators: 2}");
  EXPECT_FALSE(is_held("serverless-service"));
  write(kind::kServerlessService, "web-00001", "spec: {numActivators: 4}");
  EXPECT_TRUE(is_held("serverless-service"));
  write(kind::kServerlessService, "web-00001", "spec: {mode: Proxy}");
  EXPECT_FALSE(is_held("serverless-service"));

  write(kind::kAutoscaler, "web-00001", "status: {desiredScale: 3}");
  EXPECT_TRUE(is_held("revision"));
  write(kind::kRevision, "web-00001", "status: {conditions: null}");
  EXPECT_FALSE(is_held("revision"));
}

TEST_F(TrafficTest, ARevisionThatHasGoneIdleSaysSoAtOnce) {
  deploy("web", "dev.local/web");
  write(kind::kAutoscaler, "web-00001",
        "status: {desiredScale: 0, actualScale: 0, conditions: ["
        "{type: Ready, status: 'False', reason: NoTraffic}, "
        "{type: ScaleTargetInitialized, status: 'True'}]}");
  const Action last = plan("revision", "web-00001").actions.back();
  EXPECT_EQ(last.verb, Action::Verb::kStatus);
  EXPECT_FALSE(last.deferrable);
  settle();
  EXPECT_TRUE(is_ready(get(kind::kRevision, "web-00001")));
}

TEST_F(TrafficTest, TheLargestSelectorChoosesTheDomainAndABadHostIsReported) {
  configure("config-domain", "{prod.org: 'selector: {tier: prod}'}");
  write(kind::kService, "web", "metadata: {labels: {tier: prod}}");
  deploy("web", "dev.local/web");
  EXPECT_EQ(get(kind::kService, "web").status()["url"], "http://web.shop.prod.org");
  configure("config-network",
            R"({domain-template: '{{.Name}}.{{index .Labels "team"}}.{{.Domain}}'})");
  EXPECT_EQ(says(kind::kService, "web"), "False ErrorConfig");
}

TEST_F(TrafficTest, ThePlaceholderFollowsTheLoadBalancer) {
  deploy("web", "dev.local/web");
  const auto spec_with = [&](const std::string& balancer) {
    apply(kind::kIngress, "web", "status: {privateLoadBalancer: {ingress: [" + balancer + "]}}");
    return get(kind::kCoreService, "web").spec();
  };
  EXPECT_EQ(spec_with("{ip: 10.2.0.1}")["clusterIP"], "None");
  EXPECT_TRUE(has(kind::kEndpoints, "web"));
  EXPECT_EQ(spec_with("{meshOnly: true}")["ports"].at(0)["name"], "http");
  EXPECT_FALSE(has(kind::kEndpoints, "web"));
  EXPECT_EQ(spec_with("{domain: lb.example}")["externalName"], "lb.example");
}

TEST_F(TrafficTest, AClaimComesAfterTheFinalizerAndGoesBeforeIt) {
  configure("config-network", "{autocreate-cluster-domain-claims: 'true'}");
  deploy("web", "dev.local/web");
  writes.clear();
  map_domain();
  EXPECT_EQ(says(kind::kDomainMapping, "shop.org"), "True");
  remove(kind::kDomainMapping, "shop.org");
  settle();
  EXPECT_EQ(writes.at(0).target.kind, kind::kDomainMapping.name);
  EXPECT_EQ(writes.at(1).target.kind, kind::kDomainClaim.name);
  EXPECT_THAT(writes.back().fences, ElementsAre(key(kind::kDomainClaim, "shop.org")));
  EXPECT_FALSE(has(kind::kDomainClaim, "shop.org"));
}

TEST_F(TrafficTest, AnAdministratorsClaimIsNeededAndNeverDeleted) {
  write(kind::kCoreService, "plain", "spec: {}");
  map_domain("{apiVersion: v1, kind: Service, name: plain}");
  EXPECT_EQ(says(kind::kDomainMapping, "shop.org"), "False DomainAlreadyClaimed");
  apply(kind::kDomainClaim, "shop.org", "spec: {namespace: shop}");
  EXPECT_EQ(split("shop.org"), "plain=100");
  remove(kind::kDomainMapping, "shop.org");
  settle();
  EXPECT_FALSE(has(kind::kDomainMapping, "shop.org"));
  EXPECT_TRUE(has(kind::kDomainClaim, "shop.org"));
}

TEST_F(TrafficTest, AReferenceThatCannotBeResolvedSaysWhy) {
  write(kind::kDomainClaim, "shop.org", "spec: {namespace: shop}");
  map_domain();
  EXPECT_THAT(message(kind::kDomainMapping, "shop.org"), HasSubstr("\"web\" not found"));
  map_domain("{apiVersion: eventing.knative.dev/v1, kind: Broker, name: web}");
  EXPECT_THAT(message(kind::kDomainMapping, "shop.org"),
              HasSubstr("Broker.eventing.knative.dev is not supported"));
}

TEST(ClusterIngress, IsSweptBehindAFenceOnceItsRouteIsGoneUnlessItIsUnlabelled) {
  World world({.ingress_kind = "ClusterIngress"});
  world.write(kind::kClusterIngress, "theirs", "spec: {}");
  world.deploy("web", "dev.local/web");
  EXPECT_EQ(world.says(kind::kService, "web"), "True");
  const std::string name = "route-" + world.get(kind::kRoute, "web").uid();
  world.write(kind::kRoute, "web", "metadata: {finalizers: null}");
  world.remove(kind::kRoute, "web");
  EXPECT_THAT(world.plan("ingress-sweeper", name).actions.at(0).fences,
              ElementsAre(World::key(kind::kRoute, "web")));
  world.settle();
  EXPECT_FALSE(world.has(kind::kClusterIngress, name));
  EXPECT_TRUE(world.has(kind::kClusterIngress, "theirs"));
}

}  // namespace
}  // namespace logbook::serving
