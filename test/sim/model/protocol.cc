#include "test/sim/model/protocol.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace logbook::sim {
namespace {

using kube::Method;

std::string event(std::string_view type, Json object) {
  return Json{{"type", type}, {"object", std::move(object)}}.dump();
}

Reply too_old(Version version) {
  return Reply::failure(410, "Expired", fmt::format("too old resource version: {}", version));
}

// A continue token is the list's version and the number of items already given.
Reply list(const Storage& storage, const ObjectKey& scope, const kube::Request& request) {
  const Kind& kind = kind_named(scope.kind);
  Version moment = storage.version();
  size_t first = 0;
  if (const std::string token = parameter(request, "continue"); !token.empty()) {
    moment = std::stoll(token);
    first = std::stoul(token.substr(token.find('/') + 1));
    if (moment < storage.horizon()) return too_old(moment);
  }
  const std::vector<Object> all = storage.list_at(moment, scope.kind, scope.ns);
  const size_t limit = std::stoul("0" + parameter(request, "limit"));
  const size_t end = limit == 0 ? all.size() : std::min(all.size(), first + limit);

  Json items = Json::array();
  for (size_t i = first; i < end; ++i) {
    Json item = all[i].json();
    items.push(kind.custom ? item : item.erase("kind").erase("apiVersion"));
  }
  Json metadata{{"resourceVersion", std::to_string(moment)}};
  if (kind.custom) metadata.set("continue", "");
  if (end < all.size()) metadata.set("continue", fmt::format("{}/{}", moment, end));
  return {200,
          {{"kind", fmt::format("{}List", bare_kind(scope.kind))},
           {"apiVersion", kind.resource.api_version()},
           {"metadata", std::move(metadata)},
           {"items", std::move(items)}}};
}

Reply route(Server& server, const kube::Request& request, std::string_view manager) {
  const auto [key, subresource] = target_of(request.path);
  if (key.kind.empty()) {
    return Reply::failure(404, "NotFound", "the server could not find the requested resource");
  }
  for (const char* unknown : {"labelSelector", "fieldSelector", "dryRun"}) {
    if (!parameter(request, unknown).empty()) {
      return Reply::failure(400, "BadRequest", fmt::format("the model has no {}", unknown));
    }
  }
  Json body = request.body.empty() ? Json() : Json::parse(request.body);
  const Method method = request.method;
  if (key.name.empty()) {
    if (method == Method::kGet) return list(server.storage(), key, request);
    if (method == Method::kPost) {
      if (!key.ns.empty()) body.edit("metadata").set("namespace", key.ns);
      return server.create(std::move(body), manager);
    }
  } else if (subresource.empty()) {
    if (method == Method::kGet) return server.get(key);
    if (method == Method::kPut) return server.replace(key, std::move(body), manager);
    if (method == Method::kPatch) return server.patch(key, body, manager);
    if (method == Method::kDelete) return server.remove(key, body, manager);
  } else if (subresource == "status" && method == Method::kPatch) {
    return server.patch_status(key, body, manager);
  }
  return Reply::failure(405, "MethodNotAllowed", "the model does not allow this method here");
}

}  // namespace

Target target_of(std::string_view path) {
  std::vector<std::string> parts = absl::StrSplit(std::string(path), '/', absl::SkipEmpty());
  const size_t prefix = !parts.empty() && parts[0] == "api" ? 2 : 3;
  if (parts.size() <= prefix) return {};
  const std::string group = prefix == 2 ? "" : parts[1];
  const bool scoped = parts[prefix] == "namespaces" && parts.size() > prefix + 2;
  const size_t plural = prefix + (scoped ? 2 : 0);
  parts.resize(plural + 3);
  for (const Kind& kind : kinds()) {
    const Resource& served = kind.resource;
    if (served.plural == parts[plural] && group_of(served.kind) == group &&
        served.version == parts[prefix - 1]) {
      return {{served.kind, scoped ? parts[prefix + 1] : "", parts[plural + 1]}, parts[plural + 2]};
    }
  }
  return {};
}

std::string parameter(const kube::Request& request, std::string_view name) {
  for (const auto& [key, value] : request.query) {
    if (key == name) return value;
  }
  return {};
}

kube::Response serve(Server& server, const kube::Request& request, std::string_view manager) {
  const std::string stated = parameter(request, "fieldManager");
  const Reply reply = route(server, request, stated.empty() ? manager : stated);
  return {reply.code, reply.body.dump()};
}

Watch::Watch(const Storage& storage, const kube::Request& request)
    : storage_(storage),
      scope_(target_of(request.path).key),
      start_(std::stoll("0" + parameter(request, "resourceVersion"))),
      position_(start_),
      bookmarks_(parameter(request, "allowWatchBookmarks") == "true") {
  if (position_ != 0) return;
  position_ = storage.version();
  for (const Object& object : storage.list(scope_.kind, scope_.ns)) {
    initial_.push_back(event("ADDED", object.json()));
  }
}

std::vector<std::string> Watch::take(Version moment) {
  std::vector<std::string> lines = std::exchange(initial_, {});
  while (position_ < moment && !expired_) {
    const Change& change = storage_.change(++position_);
    if (!concerns(change.key)) continue;
    if (position_ <= storage_.horizon()) {
      expired_ = true;
      lines.push_back(event("ERROR", too_old(position_).body));
    } else if (change.after) {
      lines.push_back(event(change.before ? "MODIFIED" : "ADDED", change.after->json()));
    } else {
      Json last = change.before->json();
      last.edit("metadata").set("resourceVersion", std::to_string(position_));
      lines.push_back(event("DELETED", std::move(last)));
    }
  }
  return lines;
}

std::optional<std::string> Watch::bookmark() const {
  if (!bookmarks_ || expired_ || position_ == start_) return std::nullopt;
  return event("BOOKMARK", {{"kind", bare_kind(scope_.kind)},
                            {"apiVersion", resource(scope_.kind).api_version()},
                            {"metadata", {{"resourceVersion", std::to_string(position_)}}}});
}

}  // namespace logbook::sim
