#include "api/clearance.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "query/kinds.h"
#include "query/restricted.h"

namespace logbook::api {
namespace {

// The right to get one name counts only for the name that was asked for. So nobody can enumerate
// with it, and names that are forbidden cost no review each.
query::MayRead judge(const access::Caller& caller, const Reader& log, const std::string& asked) {
  std::map<std::string, Resource> resources;
  for (const Resource& resource : log.resources()) resources.emplace(resource.kind, resource);
  return [caller, asked, resources = std::move(resources)](const ObjectKey& key) {
    const auto found = resources.find(key.kind);
    if (found == resources.end()) return false;
    return caller.may_read(found->second, key.ns) ||
           (!asked.empty() && key.name == asked && caller.may_read(found->second, key.ns, asked));
  };
}

}  // namespace

Clearance::Clearance(const Log& log, access::Gate* gate, std::string_view token,
                     const std::string& asked_name) {
  if (gate != nullptr) limited_ = gate->authenticate(token);
  if (limited_ && limited_->may_read_everything()) limited_.reset();
  reader_ = log.read();
  if (!limited_) return;
  query::MayRead may_read = judge(*limited_, *reader_, asked_name);
  reader_ = query::restricted(std::move(reader_), std::move(may_read));
}

query::Target Clearance::target(const query::Naming& naming, query::Target::Unseen unseen) const {
  if (limited_) {
    const bool any_kind = naming.kind.empty() || naming.kind == "all";
    const std::vector<Resource> resources =
        any_kind ? log().resources() : query::kinds_named(log(), naming.kind);
    // With no namespace named, the answer is made of those that the caller may read.
    const bool allowed = std::ranges::any_of(resources, [&](const Resource& resource) {
      if (any_kind && !resource.namespaced && !naming.ns.empty()) return false;
      return (resource.namespaced && naming.ns.empty()) ||
             limited_->may_read(resource, naming.ns, naming.name);
    });
    if (!allowed && !resources.empty()) {
      throw Error(Error::kDenied, "you may not {} {}{}{}: ask for that right in the cluster",
                  naming.name.empty() ? "list" : "get", any_kind ? "anything" : naming.kind,
                  naming.name.empty() ? "" : "/" + naming.name,
                  naming.ns.empty() ? "" : " in the namespace " + naming.ns);
    }
  }
  return query::Target::resolve(log(), naming, unseen);
}

void Clearance::require_everything(std::string_view what) const {
  if (limited_) {
    throw Error(Error::kDenied, "{} needs the right to get and list everything in the cluster",
                what);
  }
}

}  // namespace logbook::api
