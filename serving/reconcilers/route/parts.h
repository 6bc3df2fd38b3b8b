#pragma once

// The steps of a Route's pass, in order.

#include <optional>
#include <string>
#include <vector>

#include "serving/reconcilers/route/rollout.h"
#include "serving/reconcilers/tls/ingress_tls.h"
#include "serving/reconcilers/work.h"

namespace logbook::serving {

inline constexpr std::string_view kClusterLocal = "cluster-local";
// The reason for a Route whose hosts or annotations are wrong.
inline constexpr std::string_view kErrorConfig = "ErrorConfig";

// The traffic for one host: the Route's own, or a tag's.
struct TrafficGroup {
  std::string url() const { return scheme + "://" + host; }

  std::string tag;
  std::string placeholder;  // the name of the Kubernetes Service that stands for it
  bool local = false;
  std::string host;  // the external one, unless it is local
  std::string scheme;
  std::string local_scheme = "http";
  std::vector<TrafficTarget> targets;  // one for each Revision
};

// Marks what the Route refers to, and unmarks what `ingress` has stopped sending traffic to.
void keep_marks(Work& work, const ObjectKey& ingress_key, const Lookup& ingress);
// Makes a planned write to the Ingress rest on each Revision that `wanted` adds to its backends.
void fence_new_traffic(Work& work, const ObjectKey& ingress_key, const Lookup& ingress,
                       const Json& wanted);
// For a Route that is being deleted. Says whether all of its marks are dealt with.
bool clear_marks(Work& work);

// A group with no targets yet.
TrafficGroup locate_group(Work& work, const std::string& tag);
// Whether the templates gave it a valid host. If not, AllTrafficAssigned says why.
bool check_host(Work& work, const TrafficGroup& group);
// Its names inside the cluster, shortest first.
Json local_hosts(const Work& work, const TrafficGroup& group);

// Each target of the spec, with its Revision. Nothing if one of them cannot take traffic; then
// AllTrafficAssigned says why.
std::optional<std::vector<TrafficTarget>> resolve_targets(Work& work);

// The Route's own group first, then the tags' in order. There is always the first.
std::vector<TrafficGroup> group_targets(Work& work, const std::vector<TrafficTarget>& targets);

// Says whether they are all ours to use.
bool ensure_placeholders(Work& work, const std::vector<TrafficGroup>& groups,
                         const Lookup& ingress);

// Asks for the groups' Certificates, and sets their schemes. Says whether the Ingress may be
// written.
bool secure_hosts(Work& work, std::vector<TrafficGroup>& groups, const Lookup& ingress,
                  IngressTls& tls);

// Where a target's traffic goes for now, within the group of this tag.
std::vector<Share> shares_of(const TrafficTarget& target, const std::string& tag,
                             const Rollouts& rollouts);
Json make_rules(Work& work, const std::vector<TrafficGroup>& groups, const Rollouts& rollouts);

}  // namespace logbook::serving
