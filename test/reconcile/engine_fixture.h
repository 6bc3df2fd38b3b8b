#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "base/logging.h"
#include "manager/replica/replica.h"
#include "test/sim/model/collector.h"
#include "test/sim/model/link.h"
#include "test/store/memory_env.h"

namespace logbook {

using enum kube::Method;
using Result = Outcome::Result;

inline const ObjectKey kShop{sim::kNamespace, "", "shop"};
inline const ObjectKey kOwner{sim::kRevision, "shop", "web"};
inline const ObjectKey kChild{sim::kImage, "shop", "web"};
inline const ObjectKey kConfig{sim::kConfigMap, "shop", "settings"};
inline const ObjectKey kLease{sim::kLease, "shop", "logbook"};

// A small controller, which waits while it has no good settings. Each Revision gets an Image of its
// name, whose spec.image is the Revision's with the ConfigMap's suffix. The Revision's status.state
// says how that went.
inline Plan keep_image(const Pass& pass, const std::string& suffix) {
  Plan plan;
  const Object& owner = pass.subject;
  const ObjectKey key{sim::kImage, owner.ns(), owner.name()};
  const std::string image = owner.spec()["image"].str();
  if (image == "throw") throw std::runtime_error("cannot cope");
  std::string state = owner.spec()["slow"].boolean() ? "pending" : "ready";
  const Json spec{{"spec", {{"image", image + suffix}}}};
  if (const Lookup child = pass.view.get(key); child.present()) {
    plan.update(*child, merge_patch(child->json(), spec), "the image differs");
  } else {
    plan.create_child(owner, sim::manifest(key, spec), "there is no Image");
  }
  if (const auto* refusal = pass.feedback.refusal(key)) state = refusal->message;
  if (image == "tagged") {
    const Json request{{"image", image}};
    plan.perform("resolve", request, "it has a tag");
    if (const auto* answer = pass.feedback.answer("resolve", request)) {
      state = answer->result.str() + answer->error;
    }
  }
  plan.update_status(owner, {{"state", state}}, "the state changed").deferrable =
      state == "pending";
  return plan;
}

inline Controller image_controller() {
  Controller controller{.name = "images"};
  for (const char* kind : {sim::kNamespace, sim::kConfigMap, sim::kRevision, sim::kImage}) {
    controller.inputs.push_back({sim::resource(kind)});
  }
  controller.configure = [](View& view, const Json& previous) -> Configured {
    const Lookup config = view.get(kConfig);
    if (!config.present()) return {previous.is_null() ? Json("") : previous};
    const Json& suffix = config->json()["data"]["suffix"];
    if (suffix == "bad") return {previous, {{kConfig, "InvalidSettings", "suffix is bad"}}};
    return {suffix};
  };
  controller.reconcilers = [](const Json& suffix) {
    const auto plan = [suffix](const Pass& pass) {
      return suffix.is_null() ? Plan() : keep_image(pass, suffix.str());
    };
    return std::vector<Reconciler>{{"image", sim::kRevision, plan}};
  };
  return controller;
}

// The real engine, watcher and store against the model API server.
class EngineTest : public testing::Test {
 protected:
  explicit EngineTest(JournalOptions keeping = {})
      : journal(
            *log, [this] { return loop.now(); }, std::move(keeping)) {
    logging::configure(logging::Level::kOff, logging::Format::kText);
    server.create(sim::manifest(kShop));
    link.served = [this](const kube::Request& request, const kube::Response&) {
      requests.push_back(request);
    };
  }

  void start() {
    replica.reset();
    replica.emplace(loop, link, journal,
                    ReplicaOptions{.watcher = watching,
                                   .engine = options,
                                   .controller = controller,
                                   .election = election});
    replica->start();
    run(3s);
  }

  // Takes the Lease for another replica, or gives it up.
  void set_leader(const std::string& holder) {
    const Json spec{{"spec", {{"holderIdentity", holder}, {"leaseDurationSeconds", 3600}}}};
    if (!server.patch(kLease, spec).ok()) server.create(sim::manifest(kLease, spec));
  }

  void run(Duration span = 1s) { loop.run_for(span); }

  void deploy(const Json& spec = {{"image", "a"}}, const ObjectKey& key = kOwner) {
    server.create(sim::manifest(key, {{"spec", spec}}));
  }

  // Starts with an owner and its child at rest, and no requests counted.
  void start_settled() {
    deploy();
    start();
    requests.clear();
  }

  Json live(const ObjectKey& key) const {
    const sim::Reply reply = server.get(key);
    return reply.ok() ? reply.body : Json();
  }
  Json state() const { return live(kOwner)["status"]["state"]; }

  int64_t sent(kube::Method method, std::string_view path_part) const {
    return std::ranges::count_if(requests, [&](const kube::Request& request) {
      return request.method == method && request.path.find(path_part) != std::string::npos;
    });
  }

  std::vector<Outcome> outcomes(Outcome::Result result) const {
    std::vector<Outcome> found;
    log->read()->scan(1, journal.last(), Reader::Objects::kWithout, [&](const Record& record) {
      const auto* outcome = record.as<Outcome>();
      if (outcome != nullptr && outcome->result == result) found.push_back(*outcome);
      return true;
    });
    return found;
  }

  sim::Loop loop;
  sim::Server server{loop};
  sim::Collector collector{loop, server};
  sim::Link link{loop, server};
  std::vector<kube::Request> requests;

  std::shared_ptr<rocksdb::Env> disk = memory_env();
  std::unique_ptr<Log> log = Log::open("/data", Log::Mode::kWrite, disk.get());
  Journal journal;

  Controller controller = image_controller();
  WatcherOptions watching{.required_only = true};
  EngineOptions options;
  std::optional<kube::ElectorOptions> election;
  std::optional<Replica> replica;
};

}  // namespace logbook
