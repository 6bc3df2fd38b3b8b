#pragma once

#include <map>
#include <set>
#include <string>

#include "test/sim/model/server.h"
#include "test/sim/model/worker.h"

namespace logbook::sim {

// A model of Kubernetes' garbage collector and namespace controller. It must be made before the
// objects that it is to look after.
class Collector {
 public:
  Collector(
      logbook::Loop& loop, Server& server, Pace pace = [] { return 5ms; });

  bool idle() const { return collecting_.idle() && emptying_.idle(); }

 private:
  enum class Owners { kHolding, kWaiting, kGone };

  void notice(const Change& change);
  void attend(const ObjectKey& key);
  void finish_namespace(const Object& ns);
  void release_dependents(const Object& owner);
  void await_dependents(const Object& owner);
  void drop_finalizer(const Object& object, const char* finalizer);
  Owners owners_of(const Object& dependent) const;

  Server& server_;
  std::map<std::string, std::set<ObjectKey>> dependents_;  // by the owner's UID
  Worker collecting_;
  Worker emptying_;  // the objects of terminating namespaces
  Pending changes_;
};

}  // namespace logbook::sim
