#pragma once

#include <map>
#include <memory>

#include "store/database.h"
#include "store/format.h"
#include "store/reader.h"
#include "store/texts.h"

namespace logbook::store {

// The first record that retention has not reached.
Seq first_in(const View& view);
// Decodes a record's value, and reports a failure as damage.
Stored decode_in(const View& view, Seq seq, std::string_view value);
// The text of a record that must exist. It lasts until the cache next changes.
const std::string& text_in(const View& view, TextCache& cache, Seq seq);

// The Reader of a snapshot of the database.
class StoredReader final : public Reader {
 public:
  StoredReader(std::shared_ptr<Database> database, size_t cache_bytes);

  Seq first() const override { return first_; }
  Seq last() const override { return last_; }
  Seq position_at(Time time) const override;
  std::optional<Record> record(Seq seq, Objects objects) const override;
  void scan(Seq from, Seq to, Objects objects, const Visitor& visit) const override;
  void history(const ObjectKey& key, Objects objects, const Visitor& visit) const override;
  void decisions(const ObjectKey& key, const Visitor& visit) const override;
  std::optional<Record> state(const ObjectKey& key, Seq at) const override;
  void state(const Scope& scope, Seq at, const Visitor& visit) const override;
  void names(const Scope& scope, const std::function<bool(const ObjectKey&)>& visit) const override;
  std::optional<ObjectKey> key_of(const std::string& uid) const override;
  std::vector<ObjectKey> children_of(const std::string& uid) const override;
  std::vector<Resource> resources() const override;
  std::vector<Record> coverage() const override;
  std::optional<Record> settings_at(Seq at) const override;

  const View& view() const { return view_; }
  // The end of the last epoch that ends at or before `at`; 0 if none is kept.
  Seq epoch_at(Seq at) const;
  // The observations that an epoch lists as alive, in the log's order.
  std::vector<Seq> epoch_state(Seq epoch, const Scope& scope) const;
  // Visits the observations whose fold is the state of `scope` after `at`, without their objects.
  void unfold(const Scope& scope, Seq at, const std::function<void(Stored&)>& visit) const;
  // That state's observations, by Name.
  std::map<std::string, Seq> alive(const Scope& scope, Seq at) const;
  const std::string& text(Seq seq) const { return text_in(view_, cache_, seq); }

 private:
  using ValueVisitor = std::function<bool(Seq, std::string_view)>;

  void scan_values(Seq from, Seq to, const ValueVisitor& visit) const;
  Record complete(Seq seq, std::string_view value, Objects objects) const;
  // Visits the records that a range of an index leads to.
  void follow(const Range& range, Objects objects, const Visitor& visit) const;

  View view_;
  Seq first_;
  Seq last_ = 0;
  mutable TextCache cache_;
};

}  // namespace logbook::store
