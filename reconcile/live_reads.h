#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kube/api.h"
#include "reconcile/pure/projection.h"
#include "store/journal.h"

namespace logbook {

// What a consistent read found. By the time that this is handed over, the log has it.
struct Reading {
  ObjectKey key;
  kube::Response failure;  // meaningful unless `answered`
  bool answered = false;
  std::string uid;  // empty if there is no such object, and for a list
  std::string resource_version;
};

// Reads objects from the API server, past every cache and stream, into the log.
//
// A caller is only ever answered by a request that left after it asked. Callers that ask while one
// for the same key is under way share the next.
class LiveReads {
 public:
  using Callback = std::function<void(const Reading&)>;

  LiveReads(kube::Api& api, Journal& journal, const Projection& projection)
      : api_(api), journal_(journal), projection_(projection) {}

  // A key with no name is a whole kind in that namespace.
  Pending read(const ObjectKey& key, Callback done);

 private:
  using Waiters = std::vector<std::weak_ptr<Callback>>;

  struct Flight {
    Waiters served;
    Waiters next;
    // The UID under each name when the request left, less those that the answer has shown. Only
    // these can be inferred gone: any other may have been born after the read.
    std::map<ObjectKey, std::string> unconfirmed;
    Pending request;
  };

  void depart(const ObjectKey& key, Flight& flight);
  void request(const ObjectKey& key, Flight& flight, const std::string& page);
  void arrive(ObjectKey key, kube::Response response);
  Reading take(const ObjectKey& key, Flight& flight, const std::vector<std::string_view>& objects);
  const Resource& resource(const ObjectKey& key) const;

  kube::Api& api_;
  Journal& journal_;
  const Projection& projection_;
  std::map<ObjectKey, Flight> flights_;
};

}  // namespace logbook
