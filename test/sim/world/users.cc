#include "test/sim/world/users.h"

#include "test/sim/world/knative.h"

namespace logbook::sim {
namespace {

constexpr auto kHandMade = "front";  // the name of a Route or Configuration that has no Service

Json pinned(const std::string& revision, int percent) {
  return {{"revisionName", revision}, {"percent", percent}};
}

Json latest(int percent) { return {{"latestRevision", true}, {"percent", percent}}; }

}  // namespace

Users::Users(World& world, StandIns& stand_ins)
    : world_(world),
      stand_ins_(stand_ins),
      namespaces_{"shop", "lab"},
      names_{"echo", "web"},
      chosen_names_percent_(world.random.pick({0, 50, 100})),
      fickle_percent_(world.random.pick({0, 30, 70})) {
  Random& random = world.random;
  if (random.percent(60)) namespaces_.pop_back();
  if (random.percent(60)) names_.pop_back();

  // Each run leaves out some deeds, so that the rest meet more often.
  habits_ = {&Users::create_service, &Users::update_service};
  const std::pair<Deed, int> weights[] = {
      {&Users::update_service, 4}, {&Users::roll_back, 4},        {&Users::split_traffic, 2},
      {&Users::follow_latest, 2},  {&Users::delete_service, 3},   {&Users::pin_future_revision, 1},
      {&Users::delete_child, 3},   {&Users::delete_namespace, 1}, {&Users::route_by_hand, 2},
      {&Users::map_domain, 3},     {&Users::edit_deployment, 1},  {&Users::squat, 1},
      {&Users::toggle_traffic, 1}, {&Users::set_quota, 1},        {&Users::change_collection, 1},
      {&Users::change_sidecar, 1}, {&Users::break_settings, 1},   {&Users::configure_by_hand, 2}};
  const uint64_t variety_percent = random.pick({25, 50, 75});
  for (const auto& [deed, weight] : weights) {
    if (random.percent(variety_percent)) habits_.insert(habits_.end(), weight, deed);
  }

  for (const char* name : {"config-autoscaler", "config-defaults", "config-features",
                           "config-logging", "config-observability"}) {
    configure(name, {});
  }
  configure("config-domain", {{"example.com", ""}});
  configure("config-network", {{"autocreate-cluster-domain-claims", "true"},
                               {"rollout-duration", random.percent(15) ? "5" : "0"}});
  change_sidecar();
  change_collection();
}

void Users::start() {
  changes_ = world_.server.storage().observe(
      [this](const Change& change) { have_second_thoughts(change); });
  create_service();
  act();
}

// They want a Revision back just as it falls due for collection, and delete what they have only
// just made, while its cluster-scoped dependent is on its way.
void Users::have_second_thoughts(const Change& change) {
  if (change.manager != kLogbook || !change.after) return;
  const Object& object = *change.after;
  const auto retired = [](const Object& it) { return it.label(kRoutingStateLabel) == "reserve"; };
  const auto guarded = [](const Object& it) { return it.metadata().has("finalizers"); };
  const auto turned = [&](auto is) { return is(object) && !(change.before && is(*change.before)); };
  const bool routed =
      change.key.kind == kCoreService && !change.before && object.controller()["kind"] == "Route";
  std::function<void()> deed;
  if (turned(retired)) {
    deed = [this, object] { roll_back_to(object); };
  } else if (change.key.kind == kDomainMapping && turned(guarded)) {
    deed = [this, key = change.key] { remove(key); };
  } else if (routed && world_.random.percent(50)) {
    deed = [this, key = *object.controller_key()] { remove(key); };
  }
  if (!deed || !world_.random.percent(fickle_percent_)) return;
  const Duration longest = world_.random.pick<Duration>({50ms, 1s});
  world_.loop.later(world_.random.between(0s, longest), [this, deed] {
    if (world_.stormy) deed();
  });
}

void Users::act() {
  Random& random = world_.random;
  const Duration pause = random.between(0s, random.pick<Duration>({20ms, 500ms, 4s, 6s}));
  next_ = world_.loop.after(pause, [this] {
    if (!world_.stormy) return;
    (this->*(world_.truth().list(kService).empty() ? habits_[0] : world_.random.pick(habits_)))();
    act();
  });
}

void Users::create_service() {
  create_service({kService, world_.random.pick(namespaces_), world_.random.pick(names_)});
}

void Users::create_service(const ObjectKey& key) {
  if (!world_.truth().get({kNamespace, "", key.ns})) create({kNamespace, "", key.ns}, {});
  create(key, {{"spec", {{"template", next_template(key.name, 1)}}}});
}

// The numbers start again in each life of a Service, so the names of its Revisions come back too.
Json Users::next_template(const std::string& service, int64_t number) {
  const char* registry = world_.random.percent(30) ? "registry.example.com" : "dev.local";
  const Json container{{"image", fmt::format("{}/{}:{}", registry, service, number)}};
  const bool chosen = world_.random.percent(chosen_names_percent_);
  return {{"metadata", {{"name", chosen ? fmt::format("{}-v{}", service, number) : Json()}}},
          {"spec", {{"containers", Json::array({container})}}}};
}

void Users::update_service() {
  const auto service = any(kService);
  if (!service) return;
  patch(service->key(),
        {{"spec", {{"template", next_template(service->name(), service->generation() + 1)}}}});
}

void Users::roll_back() {
  if (const auto revision = any(kRevision)) roll_back_to(*revision);
}

void Users::roll_back_to(const Object& revision) {
  if (const auto service = service_of(revision)) {
    set_traffic(*service, {pinned(revision.name(), 100)});
  }
}

void Users::split_traffic() {
  const auto revision = any(kRevision);
  if (const auto service = revision ? service_of(*revision) : std::nullopt) {
    const int percent = world_.random.pick({0, 50, 100});
    Json old = pinned(revision->name(), percent);
    if (world_.random.percent(50)) old.set("tag", "old");
    set_traffic(*service, {old, latest(100 - percent)});
  }
}

void Users::follow_latest() {
  if (const auto service = any(kService)) set_traffic(*service, {latest(100)});
}

// The next update may make it, or may not.
void Users::pin_future_revision() {
  const auto service = any(kService);
  if (!service) return;
  const std::string name = fmt::format("{}-v{}", service->name(), service->generation() + 2);
  set_traffic(*service, {pinned(name, 100)});
}

void Users::delete_service() {
  const auto service = any(kService);
  if (!service) return;
  remove(service->key());
  if (world_.random.percent(40)) create_service(service->key());
}

void Users::delete_child() {
  const char* kind = world_.random.pick({kConfiguration, kRoute, kRevision, kRevision, kDeployment,
                                         kPodAutoscaler, kImage, kServerlessService, kCoreService,
                                         kEndpoints, kIngress, kClusterIngress, kDomainClaim});
  if (const auto child = any(kind)) remove(child->key());
}

void Users::delete_namespace() {
  const ObjectKey key{kNamespace, "", world_.random.pick(namespaces_)};
  world_.trace("user", "deletes {}", key.text());
  world_.server.remove(key);
}

// A second Route to a Service's Revision: two then share its mark.
void Users::route_by_hand() {
  const auto revision = any(kRevision);
  if (!revision) return;
  const ObjectKey key{kRoute, revision->ns(), kHandMade};
  const Json routed{{"spec", {{"traffic", Json::array({pinned(revision->name(), 100)})}}}};
  world_.truth().get(key) && world_.random.percent(40) ? remove(key) : apply(key, routed);
}

// A Configuration and its Route in one go, as from one file.
void Users::configure_by_hand() {
  const ObjectKey key{kConfiguration, world_.random.pick(namespaces_), kHandMade};
  const Object* live = world_.truth().get(key);
  const Json made = next_template(kHandMade, live != nullptr ? live->generation() + 1 : 1);
  apply(key, {{"spec", {{"template", made}}}});
  const Json traffic = Json::array({latest(100).set("configurationName", kHandMade)});
  apply({kRoute, key.ns, kHandMade}, {{"spec", {{"traffic", traffic}}}});
}

// Every namespace wants the same domain.
void Users::map_domain() {
  const ObjectKey key{kDomainMapping, world_.random.pick(namespaces_), "www.example.org"};
  if (world_.truth().get(key)) {
    remove(key);
    if (world_.random.percent(60)) return;
  }
  const Json ref{{"apiVersion", resource(kService).api_version()},
                 {"kind", "Service"},
                 {"name", world_.random.pick(names_)}};
  create(key, {{"spec", {{"ref", ref}}}});
}

void Users::edit_deployment() {
  const auto deployment = any(kDeployment);
  if (!deployment) return;
  Json pod = deployment->spec()["template"];
  if (world_.random.percent(50)) {
    pod.edit("spec").edit("containers").edit_items().at(0).set("image", kHandEditedImage);
  } else {
    pod.edit("metadata")
        .edit("annotations")
        .set("kubectl.kubernetes.io/restartedAt", format_time(world_.loop.now()));
  }
  patch(deployment->key(), {{"spec", {{"template", pod}}}});
}

// Puts an object of their own in the place of a child.
void Users::squat() {
  const auto child = any(world_.random.pick({kDeployment, kCoreService, kIngress}));
  if (!child) return;
  world_.server.remove(child->key());
  create(child->key(), {{"spec", child->spec()}});
}

void Users::toggle_traffic() {
  const auto autoscaler = any(kPodAutoscaler);
  if (!autoscaler) return;
  world_.trace("user", "stops or starts calling {}", autoscaler->key().text());
  stand_ins_.toggle_traffic(*autoscaler);
}

void Users::set_quota() {
  const std::string ns = world_.random.pick(namespaces_);
  std::string kind = world_.random.pick({kPod, kPod, kDeployment, kDeployment, kPodAutoscaler,
                                         kRevision, kRoute, kIngress, kCoreService});
  if (stand_ins_.quotas().contains(ns)) kind.clear();
  world_.trace("user", "sets the quota in {} to \"{}\"", ns, kind);
  stand_ins_.set_quota(ns, kind);
}

void Users::change_collection() {
  const char* retention = world_.random.pick({"1s", "10s", "disabled", "48h"});
  const size_t most = world_.random.pick({0, 1, 1000});
  const bool brief = parse_duration(retention).value_or(48h) < 1min;
  spare_revisions_ = brief ? 0 : most;
  collection_ = {{"retain-since-create-time", retention},
                 {"retain-since-last-active-time", retention},
                 {"min-non-active-revisions", "0"},
                 {"max-non-active-revisions", std::to_string(most)}};
  mend_settings();
}

void Users::change_sidecar() {
  sidecar_image_ = fmt::format("dev.local/queue-proxy:{}", world_.truth().version());
  configure("config-deployment", {{"queue-sidecar-image", sidecar_image_}});
}

void Users::break_settings() { configure("config-gc", {{"max-non-active-revisions", "many"}}); }

void Users::mend_settings() { configure("config-gc", collection_); }

bool Users::tidy() {
  if (!stand_ins_.quotas().empty()) {
    const std::string ns = stand_ins_.quotas().begin()->first;
    world_.trace("user", "lifts the quota in {}", ns);
    stand_ins_.set_quota(ns, "");
    return true;
  }
  const Version before = world_.truth().version();
  for (const Object& leftover : leftovers()) {
    world_.trace("user", "clears away {}", leftover.key().text());
    world_.server.remove(leftover.key());
  }
  if (world_.truth().version() != before) return true;
  for (const Object& object : world_.truth().list()) {
    if (!object.controller().is_null() || !dangles(object)) continue;
    if (object.key().kind == kService) {
      set_traffic(object, {latest(100)});
    } else {
      world_.server.remove(object.key());
    }
  }
  return world_.truth().version() != before;
}

std::vector<Object> Users::leftovers(const std::string& ns) const {
  std::vector<Object> found = world_.truth().list({}, ns);
  std::erase_if(found, [&](const Object& object) {
    const ObjectKey key = object.key();
    const Object* service = world_.truth().get({kCoreService, key.ns, key.name});
    const bool listed = key.kind == kEndpoints && service && service->spec().has("selector");
    return key.ns.empty() || key.ns == kSystemNamespace || !object.controller().is_null() ||
           key.kind == kService || key.kind == kDomainMapping || key.kind == kEvent || listed ||
           ((key.kind == kRoute || key.kind == kConfiguration) && key.name == kHandMade);
  });
  return found;
}

bool Users::dangles(const Object& object) const {
  return std::ranges::any_of(object.spec()["traffic"].items(), [&](const Json& target) {
    const auto absent = [&](const char* kind, const Json& name) {
      return name.is_string() && !world_.truth().get({kind, object.ns(), name.str()});
    };
    return absent(kRevision, target["revisionName"]) ||
           absent(kConfiguration, target["configurationName"]);
  });
}

void Users::set_traffic(const Object& object, Json::Array targets) {
  patch(object.key(), {{"spec", {{"traffic", Json::array(std::move(targets))}}}});
}

void Users::configure(const char* name, Json data) {
  apply({kConfigMap, kSystemNamespace, name}, {{"data", std::move(data)}});
}

std::optional<Object> Users::any(const char* kind) {
  std::vector<Object> all = world_.truth().list(kind);
  std::erase_if(all, [](const Object& object) { return object.ns() == kSystemNamespace; });
  return all.empty() ? std::nullopt : std::optional(world_.random.pick(all));
}

std::optional<Object> Users::service_of(const Object& revision) const {
  const Object* service =
      world_.truth().get({kService, revision.ns(), revision.label(kServiceLabel)});
  return service != nullptr ? std::optional(*service) : std::nullopt;
}

void Users::create(const ObjectKey& key, const Json& rest) {
  world_.trace("user", "creates {}", key.text());
  world_.server.create(rest.is_null() ? manifest(key) : manifest(key, rest));
}

void Users::apply(const ObjectKey& key, const Json& content) {
  world_.truth().get(key) ? patch(key, content) : create(key, content);
}

void Users::patch(const ObjectKey& key, const Json& change) {
  world_.trace("user", "changes {}", key.text());
  world_.server.patch(key, change);
}

void Users::remove(const ObjectKey& key) {
  const char* policy = world_.random.pick(
      {"Background", "Background", "Background", "Foreground", "Foreground", "Orphan"});
  world_.trace("user", "deletes {} ({})", key.text(), policy);
  world_.server.remove(key, {{"propagationPolicy", policy}});
}

}  // namespace logbook::sim
