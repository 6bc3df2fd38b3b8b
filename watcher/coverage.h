#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/discovery.h"
#include "store/journal.h"

namespace logbook {

// Writes Coverage records, and knows what the log's last word on each collection is.
class CoverageBook {
 public:
  explicit CoverageBook(Journal& journal);

  // Those that the log says are followed, perhaps by an earlier run.
  std::vector<kube::Collection> followed() const;

  // These two write nothing if the log says so already.
  void follow(const kube::Collection& collection);
  // What happened since the collection's cursor becomes a hole.
  void drop(const kube::Collection& collection, const std::string& reason);
  // The server no longer has the kind, so its objects are gone too.
  void remove(const kube::Collection& collection);

  void hole(const kube::Collection& collection, Time since, const std::string& reason,
            bool rewound = false);

 private:
  const Coverage* last_word(const kube::Collection& collection) const;
  void write(const Coverage& coverage);

  Journal& journal_;
  std::map<std::pair<std::string, std::string>, Coverage> last_words_;  // by kind and namespace
};

}  // namespace logbook
