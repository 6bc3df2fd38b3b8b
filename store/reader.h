#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/record.h"

namespace logbook {

// Objects of one kind, of one namespace, of both or of neither. Empty means any.
struct Scope {
  std::string kind;
  std::string ns;
};

// The log as it stood when this was made. Any thread may own one, and holding one never delays the
// writer. Every call throws Error::kCorrupt rather than answer from damaged data.
class Reader {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(const Record&)>;
  // Leaving Observation::object empty is much faster.
  enum class Objects { kWith, kWithout };

  virtual ~Reader() = default;

  // Every record from first() to last() is here; last() is 0 in an empty log. Before first(),
  // retention keeps only what makes the state at first() complete.
  virtual Seq first() const = 0;
  virtual Seq last() const = 0;
  // The last record at or before `time`; 0 if there is none.
  virtual Seq position_at(Time time) const = 0;

  virtual std::optional<Record> record(Seq seq, Objects objects = Objects::kWith) const = 0;
  // The kept records from `from` to `to`, both included.
  virtual void scan(Seq from, Seq to, Objects objects, const Visitor& visit) const = 0;

  // Every observation of a name: life after life, each in version order, each deletion once.
  virtual void history(const ObjectKey& key, Objects objects, const Visitor& visit) const = 0;
  // The decisions that have `key` as subject, and the outcomes that have it as target, in order.
  virtual void decisions(const ObjectKey& key, const Visitor& visit) const = 0;

  // The observation that was the name's state after record `at`: a version, or a deletion.
  virtual std::optional<Record> state(const ObjectKey& key, Seq at) const = 0;
  // The same for every object in `scope` that was alive then, in key order.
  virtual void state(const Scope& scope, Seq at, const Visitor& visit) const = 0;

  // Every name in `scope` that the log has seen, alive or not, in key order.
  virtual void names(const Scope& scope,
                     const std::function<bool(const ObjectKey&)>& visit) const = 0;
  virtual std::optional<ObjectKey> key_of(const std::string& uid) const = 0;
  // The names under which an object has ever had `uid` among its parents.
  virtual std::vector<ObjectKey> children_of(const std::string& uid) const = 0;

  // Every kind that was ever followed or observed. One that was only observed has a guessed plural.
  virtual std::vector<Resource> resources() const = 0;
  virtual std::vector<Record> coverage() const = 0;  // all Coverage records, in order
  virtual std::optional<Record> settings_at(Seq at) const = 0;
};

}  // namespace logbook
