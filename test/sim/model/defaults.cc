#include "test/sim/model/defaults.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace logbook::sim {
namespace {

bool is_map(std::string_view name) {
  return name == "labels" || name == "annotations" || name == "data";
}

// Go's omitempty, as far as it can be told without the types.
bool is_omitted(const Json::Member& member) {
  const Json& value = member.value;
  return value.is_null() || (value.is_string() && value.str().empty()) ||
         ((value.is_array() || is_map(member.key)) && value.empty());
}

bool has_omitted(const Json& json) {
  return std::ranges::any_of(json.items(), has_omitted) ||
         std::ranges::any_of(json.members(), [](const Json::Member& member) {
           return is_omitted(member) || (!is_map(member.key) && has_omitted(member.value));
         });
}

void drop_omitted(Json& json) {
  if (!has_omitted(json)) return;
  if (json.is_array()) {
    std::ranges::for_each(json.edit_items(), drop_omitted);
    return;
  }
  std::erase_if(json.edit_members(), is_omitted);
  for (auto& [name, value] : json.edit_members()) {
    if (!is_map(name)) drop_omitted(value);
  }
}

void fill(Json& object, const Json& defaults) {
  for (const auto& [name, value] : defaults.members()) {
    if (!object.has(name)) object.set(name, value);
  }
}

void each(Json& object, std::string_view list, const std::function<void(Json&)>& edit) {
  if (object.has(list)) std::ranges::for_each(object.edit(list).edit_items(), edit);
}

void default_port(Json& port) { fill(port, {{"protocol", "TCP"}}); }

void default_container(Json& container) {
  fill(container, {{"resources", Json::object()},
                   {"terminationMessagePath", "/dev/termination-log"},
                   {"terminationMessagePolicy", "File"},
                   {"imagePullPolicy", "IfNotPresent"}});
  each(container, "ports", default_port);
  each(container, "env", [](Json& variable) {
    if (!variable["valueFrom"].has("fieldRef")) return;
    fill(variable.edit("valueFrom").edit("fieldRef"), {{"apiVersion", "v1"}});
  });
  for (const char* name : {"readinessProbe", "livenessProbe", "startupProbe"}) {
    if (!container.has(name)) continue;
    Json& probe = container.edit(name);
    fill(probe, {{"timeoutSeconds", 1},
                 {"periodSeconds", 10},
                 {"successThreshold", 1},
                 {"failureThreshold", 3}});
    if (probe.has("httpGet")) fill(probe.edit("httpGet"), {{"path", "/"}, {"scheme", "HTTP"}});
  }
}

void default_deployment(Json& spec) {
  fill(spec, {{"replicas", 1}, {"revisionHistoryLimit", 10}, {"progressDeadlineSeconds", 600}});
  fill(spec.edit("strategy"), {{"type", "RollingUpdate"}});
  fill(spec.edit("strategy").edit("rollingUpdate"),
       {{"maxUnavailable", "25%"}, {"maxSurge", "25%"}});
  Json& pod = spec.edit("template").edit("spec");
  fill(pod, {{"restartPolicy", "Always"},
             {"terminationGracePeriodSeconds", 30},
             {"dnsPolicy", "ClusterFirst"},
             {"securityContext", Json::object()},
             {"schedulerName", "default-scheduler"}});
  each(pod, "containers", default_container);
}

void default_service(Json& spec, const std::string& uid, const Object* old) {
  fill(spec, {{"type", "ClusterIP"}, {"sessionAffinity", "None"}});
  each(spec, "ports", [](Json& port) {
    fill(port, {{"protocol", "TCP"}, {"targetPort", port["port"]}});
  });
  if (spec["type"] == "ExternalName") {
    spec.erase("clusterIP").erase("clusterIPs").erase("ipFamilies").erase("ipFamilyPolicy");
    return;
  }
  const int host = std::stoi(uid, nullptr, 16);
  if (old != nullptr && old->spec().has("clusterIP")) {
    fill(spec, {{"clusterIP", old->spec()["clusterIP"]}});
  }
  fill(spec, {{"clusterIP", fmt::format("10.96.{}.{}", host / 256 % 256, host % 256)}});
  fill(spec, {{"clusterIPs", Json::array({spec["clusterIP"]})},
              {"ipFamilies", Json::array({"IPv4"})},
              {"ipFamilyPolicy", "SingleStack"},
              {"internalTrafficPolicy", "Cluster"}});
}

}  // namespace

void apply_defaults(const Kind& kind, Json& object, const Object* old) {
  drop_omitted(kind.custom ? object.edit("metadata") : object);
  const std::string& name = kind.resource.kind;
  if (name == kDeployment) {
    default_deployment(object.edit("spec"));
  } else if (name == kCoreService) {
    const std::string uid = Object(object).uid();
    default_service(object.edit("spec"), uid, old);
  } else if (name == kEndpoints) {
    each(object, "subsets", [](Json& subset) { each(subset, "ports", default_port); });
  } else if (name == kNamespace && old == nullptr) {
    object.set("spec", {{"finalizers", Json::array({"kubernetes"})}});
    object.set("status", {{"phase", "Active"}});
  }
}

}  // namespace logbook::sim
