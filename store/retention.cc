#include "store/retention.h"

#include <algorithm>

#include "base/logging.h"
#include "base/metrics.h"
#include "store/stored_reader.h"

namespace logbook::store {
namespace {

constexpr size_t kBatchChanges = 512;
constexpr size_t kCacheBytes = 1 << 20;
constexpr Seq kSmallBiteRecords = 65536;
// A round goes well under the limit, since each one rewrites the indexes.
constexpr double kShareAfterRound = 0.75;
constexpr double kShareWorthARound = 0.9;

Range dropped_records(Seq first) { return seq_range(key_in(Table::kRecords), 0, first - 1); }

// Writes in pieces, so that the Journal's own writes never wait long.
class Changes {
 public:
  explicit Changes(Database& database) : database_(database) {}

  Batch& batch() {
    if (batch_.size() >= kBatchChanges) write();
    return batch_;
  }
  void write() { database_.write(std::exchange(batch_, {})); }

 private:
  Database& database_;
  Batch batch_;
};

// The first epoch that ends at or after `seq`, or else the last.
Seq epoch_near(const StoredReader& log, Seq seq) {
  const auto entry = log.view().first(seq_range(key_in(Table::kEpochs), seq, log.last()));
  return entry ? seq_ending(entry->key) : log.epoch_at(log.last());
}

Seq choose_cut(const StoredReader& log, const Trim& goal, uint64_t bytes) {
  Seq cut = log.epoch_at(log.position_at(goal.keep_after));
  const auto limit = static_cast<double>(goal.max_bytes);
  if (const auto used = static_cast<double>(bytes); limit > 0 && used > kShareWorthARound * limit) {
    const auto records = static_cast<double>(log.last() - log.first());
    const auto excess = static_cast<Seq>(records * (1 - kShareAfterRound * limit / used));
    cut = std::max(cut, epoch_near(log, log.first() + excess + 1));
  }
  return goal.short_of_room ? std::min(cut, epoch_near(log, log.first() + kSmallBiteRecords)) : cut;
}

// What must stay from before `cut`: living objects, the last Settings, and each stream's Coverage.
std::vector<Seq> survivors(const StoredReader& log, Seq cut) {
  std::vector<Seq> seqs;
  for (const auto& [name, seq] : log.alive({}, cut - 1)) seqs.push_back(seq);
  if (const auto settings = log.settings_at(cut - 1)) seqs.push_back(settings->seq);
  std::map<std::string, Seq> streams;
  for (const Record& record : log.coverage()) {
    const Coverage& coverage = *record.as<Coverage>();
    if (record.seq < cut && coverage.state != Coverage::State::kHole) {
      streams[name_prefix(coverage.resource.kind, coverage.ns)] = record.seq;
    }
  }
  for (const auto& [stream, seq] : streams) seqs.push_back(seq);
  std::ranges::sort(seqs);
  return seqs;
}

std::string without_base(const StoredReader& log, Seq seq) {
  std::string value = log.view().get(key_in(Table::kRecords, seq)).value();
  const Stored stored = decode_in(log.view(), seq, value);
  if (stored.text.depth <= 1) return value;
  return encode(stored.record, {.depth = 1, .bytes = compress(log.text(seq), {})});
}

// Readers see the copies, and stop seeing the rest, with the last write.
void move_first(Database& database, const StoredReader& log, Seq cut) {
  const std::vector<Seq> kept = survivors(log, cut);
  Changes changes(database);
  for (const Seq seq : kept) {
    if (seq < log.first()) continue;
    changes.batch().puts.push_back({key_in(Table::kKept, seq), without_base(log, seq)});
  }
  Batch& last = changes.batch();
  log.view().scan(Range::prefixed(key_in(Table::kKept)), [&](auto key, auto value) {
    const Seq seq = seq_ending(key);
    if (std::ranges::binary_search(kept, seq)) return true;
    last.deletes.emplace_back(key);
    // Back among the dropped records, where the sweep finds it.
    if (seq < log.first()) {
      last.puts.push_back(
          {key_in(Table::kRecords, seq), encode(decode_in(log.view(), seq, value).record, {})});
    }
    return true;
  });
  last.puts.push_back({key_in(Table::kRecords, cut), without_base(log, cut)});
  last.puts.push_back({std::string(kFirstKey), seq_bytes(cut)});
  last.range_deletes.push_back({key_in(Table::kEpochs), key_in(Table::kEpochs, cut)});
  changes.write();
}

// Deletes the records before `first` and the entries that lead to them. Returns whether any were.
bool sweep(const std::shared_ptr<Database>& database) {
  const View view(database, View::As::kItChanges);
  const Range dropped = dropped_records(first_in(view));
  if (!view.first(dropped)) return false;
  Changes changes(*database);
  view.scan(dropped, [&](auto key, auto value) {
    const Seq seq = seq_ending(key);
    if (view.get(key_in(Table::kKept, seq))) return true;
    for (Entry& entry : index_entries(decode_in(view, seq, value).record)) {
      changes.batch().deletes.push_back(std::move(entry.key));
    }
    return true;
  });
  changes.batch().range_deletes.push_back(dropped);
  changes.write();
  database->compact(dropped);  // first, since it frees the most and needs the least
  database->compact({"a", "z"});
  return true;
}

}  // namespace

void trim(const Directory& directory, const std::shared_ptr<Database>& database, const Trim& goal) {
  if (sweep(database)) return;  // the rest of a round that was cut short
  if (goal.max_bytes > 0) database->flush();
  {
    const StoredReader log(database, kCacheBytes);
    // A slow reader's snapshot holds on to what is already dropped. That is no reason to drop more.
    const uint64_t held = database->approximate_bytes(dropped_records(log.first()));
    if (held > goal.max_bytes / 16) database->compact(dropped_records(log.first()));
    const uint64_t bytes = directory.bytes();
    const uint64_t still_held = database->approximate_bytes(dropped_records(log.first()));
    const Seq cut = choose_cut(log, goal, bytes - std::min(bytes, still_held));
    if (cut <= log.first()) return;
    move_first(*database, log, cut);
    metrics::counter("logbook_log_records_dropped_total", "Records that retention has dropped.")
        .Increment(static_cast<double>(cut - log.first()));
    logging::write(goal.short_of_room ? logging::Level::kWarning : logging::Level::kInfo,
                   fmt::format("{}history now starts at {} (record {})",
                               goal.short_of_room ? "the disk is nearly full, so " : "",
                               format_time(log.record(cut, Reader::Objects::kWithout)->time), cut));
  }
  sweep(database);
}

}  // namespace logbook::store
