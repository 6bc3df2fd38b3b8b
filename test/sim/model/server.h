#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "test/sim/model/kinds.h"
#include "test/sim/model/storage.h"

namespace logbook::sim {

struct Reply {
  int code = 200;
  Json body;

  bool ok() const { return code < 300; }
  static Reply failure(int code, std::string_view reason, std::string message);
};

// A model of kube-apiserver's rules for reading and writing objects. Each call takes effect at
// once. A test calls it directly; the code under test reaches it through a Link.
//
// It has no schemas, authentication or graceful deletion, and keeps managedFields for Deployments
// only. test/sim/conformance_test.cc holds it to a real server's behaviour.
class Server {
 public:
  static constexpr std::string_view kUser = "kubectl";

  explicit Server(const logbook::Loop& loop) : loop_(loop) {}

  Reply get(const ObjectKey& key) const;
  // Its namespace must exist: create(manifest({kNamespace, "", "shop"})).
  Reply create(Json object, std::string_view manager = kUser);
  Reply replace(const ObjectKey& key, Json object, std::string_view manager = kUser);
  Reply patch(const ObjectKey& key, const Json& change, std::string_view manager = kUser);
  // `change` is a patch of the whole object, of which only the status takes effect.
  Reply patch_status(const ObjectKey& key, const Json& change, std::string_view manager = kUser);
  // `options` are DeleteOptions: propagationPolicy and preconditions.
  Reply remove(const ObjectKey& key, const Json& options = {}, std::string_view manager = kUser);

  Storage& storage() { return storage_; }
  const Storage& storage() const { return storage_; }

  // Stands in for quotas and webhooks. It sees each object about to be created (`old` is null) or
  // updated, other than through /status. It may edit it, or return a refusal.
  std::function<std::optional<Reply>(Json& object, const Object* old)> admit;

 private:
  enum class Part { kMain, kStatus };

  std::optional<Reply> check_namespace(const ObjectKey& key) const;
  Reply update(const Object& live, Json wanted, Part part, std::string_view manager);

  const logbook::Loop& loop_;
  Storage storage_;
};

}  // namespace logbook::sim
