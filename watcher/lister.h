#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/api.h"
#include "kube/discovery.h"
#include "net/slots.h"
#include "store/journal.h"

namespace logbook {

// Lists one collection, a page at a time, and compares it with the journal.
class Lister {
 public:
  // What a whole list showed.
  struct Snapshot {
    std::string version;
    // Alive in the journal, and not in the list. None if an item was unreadable: it could be any.
    std::vector<Journal::Head> unlisted;
    std::string unreadable;  // why an item was skipped, if one was
  };

  struct Handlers {
    std::function<void(std::vector<Observation>)> page;
    // One of these two ends the list, and either may start another.
    std::function<void(Snapshot)> complete;
    std::function<void(const kube::Response&)> failed;
  };

  // `slots` bounds how many lists hold a page in memory at once.
  Lister(kube::Api& api, const Journal& journal, net::Slots& slots,
         const kube::Collection& collection);

  void start(Handlers handlers);  // in place of any list under way
  void stop();

 private:
  void request_page(const std::string& token);
  void read_page(const kube::Response& response);
  std::vector<Observation> read_items(std::string_view list);
  void complete(std::string version);
  void fail(const kube::Response& response);

  kube::Api& api_;
  const Journal& journal_;
  net::Slots& slots_;
  const kube::Collection& collection_;
  size_t page_size_;

  Handlers handlers_;
  std::vector<size_t> listed_;  // a hash of each identity: far smaller than the names
  std::string unreadable_;
  Pending slot_;
  Pending request_;
};

// An observation's name, identity and version.
Journal::Head head_of(const Observation& observation);
// A hash of those three.
size_t fingerprint(const Journal::Head& head);

}  // namespace logbook
