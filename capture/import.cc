#include "capture/import.h"

#include <sys/stat.h>

#include <algorithm>
#include <list>

#include "capture/audit.h"
#include "capture/numbering.h"
#include "capture/read_ahead.h"
#include "store/journal.h"

namespace logbook {
namespace {

using capture::Item;
using Trust = Journal::Trust;

constexpr uint64_t kProgressEntries = 256;
// A watch of the same changes goes first, so that it gives the versions and the audit log the
// users.
constexpr Duration kAuditDelay = 5s;
// Times that are moved by less than this are not worth a warning.
constexpr Duration kNoticeableDelay = 1min;

struct Input {
  explicit Input(const std::string& path) : source(path) {}

  capture::Source source;
  capture::ReadAhead items{source};
  capture::Numbering numbers;
  Seq last_number = 0;
  bool verbatim = true;  // so far, the log is exactly this capture
  uint64_t redated = 0;
};

// Files are merged by time, since they often cover one period: a watch of each kind, say. Captures
// go first and whole, so that each decision sees the state that it saw.
Time turn_of(const Item& item) {
  if (item.kind == Item::Kind::kRecord) return Time::min();
  return item.record.time + (item.kind == Item::Kind::kAudit ? kAuditDelay : 0s);
}

class Import {
 public:
  Import(Log& log, const ImportOptions& options)
      : options_(options),
        journal_(log, [this] { return now_; }, {.redaction = options.redaction}),
        before_(log.read()),
        auditor_(journal_, totals_) {
    if (const auto newest = before_->record(before_->last())) latest_ = newest->time;
  }

  ImportTotals run(const std::vector<std::string>& files) {
    for (const std::string& path : files) inputs_.emplace_back(path);
    for (uint64_t count = 1; Input* input = next_input(); ++count) {
      Item item = input->items.take();
      const uint64_t line = item.line;
      try {
        apply(*input, std::move(item));
      } catch (const Error& error) {
        throw input->source.error_at(line, error);
      }
      if (count % kProgressEntries == 0) report(*input);
    }
    if (auditor_.unmatched() > 0) {
      totals_.warnings.push_back(
          fmt::format("{} audited writes have no object and match no one version; audit at level "
                      "RequestResponse to keep them",
                      auditor_.unmatched()));
    }
    totals_.records = added();
    return totals_;
  }

 private:
  uint64_t added() const { return journal_.last() - before_->last(); }

  Input* next_input() {
    inputs_.remove_if([&](Input& input) {
      if (input.items.peek() != nullptr) return false;
      finish(input);
      return true;
    });
    const auto next = std::ranges::min_element(
        inputs_, {}, [](Input& input) { return turn_of(*input.items.peek()); });
    return next == inputs_.end() ? nullptr : &*next;
  }

  void finish(const Input& input) {
    report(input);
    totals_.skipped += input.source.skipped();
    if (auto warning = input.source.warning()) totals_.warnings.push_back(std::move(*warning));
    if (input.redated == 0) return;
    totals_.warnings.push_back(
        fmt::format("{} records of {} are older than the log's end, and take its time; to keep "
                    "their times, import all the files at once into a new directory",
                    input.redated, input.source.file().name()));
  }

  void report(const Input& input) const {
    const capture::TextFile& file = input.source.file();
    if (options_.progress) {
      options_.progress({file.name(), file.bytes_read(), file.bytes_total(), added()});
    }
  }

  void apply(Input& input, Item item) {
    const Time previous = std::exchange(now_, item.record.time);
    const Seq last = journal_.last();
    switch (item.kind) {
      case Item::Kind::kRecord:
        apply_record(input, std::move(item));
        break;
      case Item::Kind::kAudit:
        auditor_.apply(item.audit, now_, item.fingerprint);
        break;
      case Item::Kind::kExpired:
        add(Coverage{.state = Coverage::State::kHole,
                     .since = last == before_->last() ? now_ : std::min(previous, now_),
                     .reason = "the watch that was captured had expired"},
            Trust::kEvent, item.fingerprint);
        break;
      default:
        apply_observation(std::move(item));
    }
    if (journal_.last() == last) return;
    if (now_ + kNoticeableDelay < latest_) ++input.redated;
    latest_ = std::max(latest_, now_);
  }

  void apply_observation(Item item) {
    auto& seen = std::get<Observation>(item.record.body);
    if (seen.change == Observation::Change::kDeleted) seen.user = auditor_.take_deleter(seen.uid);
    add(std::move(seen), item.kind == Item::Kind::kEvent ? Trust::kEvent : Trust::kSnapshot,
        item.fingerprint);
  }

  void apply_record(Input& input, Item item) {
    Record& record = item.record;
    if (record.seq <= input.last_number) input.numbers = {};  // captures that were joined
    input.verbatim =
        input.verbatim && record.seq == journal_.last() + 1 && record.seq == input.last_number + 1;
    input.last_number = record.seq;
    input.numbers.translate(record.body);
    Seq seq = record.seq;
    if (is_logs_own(record)) {
      ++totals_.duplicates;
    } else {
      seq = add(std::move(record.body), input.verbatim ? Trust::kVerbatim : Trust::kEvent,
                item.fingerprint);
    }
    if (seq != 0) input.numbers.add(input.last_number, seq);
  }

  // A capture may come back to the directory that it was exported from.
  bool is_logs_own(const Record& record) const {
    const auto own = before_->record(record.seq, Reader::Objects::kWithout);
    if (!own || own->time != record.time) return false;
    const auto* seen = record.as<Observation>();
    if (seen == nullptr) return own->body == record.body;
    const auto* known = own->as<Observation>();
    return known != nullptr && known->key == seen->key && known->uid == seen->uid &&
           known->resource_version == seen->resource_version && known->change == seen->change;
  }

  Seq add(Record::Body body, Trust trust, uint64_t fingerprint) {
    const auto [seq, added] = journal_.import(std::move(body), trust, fingerprint);
    if (!added) ++totals_.duplicates;
    return seq;
  }

  const ImportOptions& options_;
  Time now_;
  Time latest_ = Time::min();
  Journal journal_;
  const std::unique_ptr<Reader> before_;
  ImportTotals totals_;
  capture::Auditor auditor_;
  std::list<Input> inputs_;
};

}  // namespace

ImportTotals import_files(Log& log, const std::vector<std::string>& files,
                          const ImportOptions& options) {
  return Import(log, options).run(files);
}

void check_readable(const std::vector<std::string>& files) {
  if (std::ranges::count(files, "-") > 1) {
    throw Error(Error::kInvalid, "standard input can be read only once; name \"-\" once");
  }
  for (const std::string& path : files) {
    // Closing a named pipe would end its writer.
    if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode))
      continue;
    const capture::TextFile opened(path);
  }
}

}  // namespace logbook
