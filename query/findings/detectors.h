#pragma once

// One detector for each type of finding. Each starts from one name and follows the log's indexes,
// so memory depends on that name's history and never on the log's length.

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "query/findings.h"
#include "query/lives.h"

namespace logbook::query {

// A child created again, under the same name and owner UID, after that owner was deleted or marked.
std::optional<Finding> find_resurrection(const Inquiry& inquiry, const std::vector<Life>& lives);

// A living object whose owners are all gone, and which nothing has collected.
std::optional<Finding> find_orphan(const Inquiry& inquiry, const Life& life, const Json& object);
// The cluster-scoped kind that belongs to objects of this kind by name alone; empty if none does.
std::string_view unowned_dependent_kind(std::string_view owner_kind);

// A living object that finalizers have held past its deletion for longer than the patience.
std::optional<Finding> find_stuck_finalizer(const Inquiry& inquiry, const Life& life,
                                            const Json& object);

// Counts a name's versions, to tell cheaply whether find_hot_loop is worth its reading.
class Pace {
 public:
  void add(Time time);
  bool ever_fast() const { return ever_fast_; }
  bool fast() const;  // up to the last one added

 private:
  std::vector<Time> recent_;
  bool ever_fast_ = false;
};
// A name that is written over and over, to no end.
std::optional<Finding> find_hot_loop(const Inquiry& inquiry, const ObjectKey& key);

// Adds each object that was deleted while `referrer`, which was not going too, named it.
void find_broken_references(const Inquiry& inquiry, const ObjectKey& referrer,
                            std::map<ObjectKey, Finding>& found);
// The kinds that can refer to objects of `kind`; with no kind, to anything.
std::vector<std::string_view> referrer_kinds(std::string_view kind);

// Counts one more time that it happened.
void occurred(Finding& finding, const Life& life, const Moment& when);
void add_evidence(Finding& finding, const ObjectKey& key, const Moment& when, std::string note);

}  // namespace logbook::query
