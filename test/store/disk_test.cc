// The data directory on a real file system: refusals, crashes, retention, a full disk and damage.

#include <atomic>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "test/store/fixture.h"

namespace logbook {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class DiskTest : public StoreTest {
 protected:
  DiskTest() {
    env = disk.env();
    options.on_reset = [this] { ++resets; };
  }

  // New versions of ten pods, with a kilobyte that does not compress.
  void churn(int count) {
    std::vector<Observation> batch;
    for (int i = 1; i <= count; ++i) {
      std::string noise;
      while (noise.size() < 2400) noise += std::to_string(random());
      const std::string name = fmt::format("p{}", ++version % 10);
      const Json object = pod(name, name + ".", version).set("status", noise);
      batch.push_back(observe(Change::kModified, Source::kWatch, object.dump()));
      if (batch.size() == 8 || i == count) journal->observe(std::exchange(batch, {}));
    }
  }

  std::map<std::string, uintmax_t> files() const {
    std::map<std::string, uintmax_t> sizes;
    for (const auto& file : fs::directory_iterator(directory)) {
      std::error_code error;  // a directory, or a file that a compaction has just deleted
      const uintmax_t bytes = file.file_size(error);
      sizes[file.path()] = error ? 0 : bytes;
    }
    return sizes;
  }
  std::string largest(std::string_view extension) const {
    auto all = files();
    std::erase_if(all, [&](const auto& each) { return !each.first.ends_with(extension); });
    return std::ranges::max_element(all, {}, [](const auto& each) { return each.second; })->first;
  }
  static void scribble_on(const std::string& path) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(static_cast<std::streamoff>(fs::file_size(path) / 2)) << "scribble";
  }
  // Leaves the files as the death of the process would.
  void crash() {
    fs::copy(directory, scratch / "crashed");
    close();
    fs::remove_all(directory);
    fs::rename(scratch / "crashed", directory);
  }
  std::string last_hole() const {
    const auto all = log->read()->coverage();
    return all.empty() ? "" : all.back().as<Coverage>()->reason;
  }
  void tick_until_reset() {
    for (int i = 0; i < 30 && resets == 0; ++i) tick();
  }

  std::mt19937 random;
  int version = 0;
  int resets = 0;
};

TEST_F(DiskTest, ALockedForeignOrNewerDirectoryIsRefusedUnchanged) {
  const auto refusal = [&] {
    const auto before = files();
    std::string text = error_of([&] { Log::open(directory, Log::Mode::kKeepGoing); });
    EXPECT_EQ(files(), before);
    return text;
  };
  fs::create_directories(directory + "/lost+found");
  open();
  EXPECT_THAT(refusal(), HasSubstr("locked by another logbook"));
  close();
  fs::rename(directory + "/logbook-format-1", directory + "/logbook-format-2");
  EXPECT_THAT(refusal(), HasSubstr("from a newer logbook"));
  fs::remove(directory + "/logbook-format-2");
  EXPECT_THAT(refusal(), HasSubstr("not a logbook data directory"));
}

TEST_F(DiskTest, ReadingChangesNothingAndWorksBesideAWriter) {
  EXPECT_THAT(error_of([&] { Log::open(directory, Log::Mode::kRead); }), HasSubstr("no log in"));
  EXPECT_FALSE(fs::exists(directory));
  open();
  churn(20);
  const auto before = files();
  EXPECT_EQ(Log::open(directory, Log::Mode::kRead)->verify().records, 20);
  EXPECT_EQ(files(), before);
}

TEST_F(DiskTest, ATornTailLosesItsRecordsAndTheirCursorTogether) {
  open();
  for (const int each : {1, 2}) {
    journal->observe({observe(Change::kModified, Source::kWatch, pod("web", "a", each).dump())},
                     Cursor{"Pod", "", std::to_string(each)});
  }
  crash();
  fs::resize_file(largest(".log"), fs::file_size(largest(".log")) - 5);
  open();
  EXPECT_EQ(logged(), "~a1");
  EXPECT_EQ(journal->cursor("Pod", "")->resource_version, "1");
}

TEST_F(DiskTest, DamageInTheWriteAheadLogIsReportedAndBecomesAHole) {
  open();
  churn(20);
  crash();
  scribble_on(largest(".log"));
  EXPECT_THAT(error_of([&] { Log::open(directory, Log::Mode::kRead)->verify(); }),
              HasSubstr("damaged"));
  open(Log::Mode::kKeepGoing);
  EXPECT_THAT(last_hole(), HasSubstr("damaged"));
}

TEST_F(DiskTest, RetentionByAgeKeepsACompleteStateAndWhatReplayNeeds) {
  options.retention.max_age = 1h;
  open();
  journal->append(Settings{.build = "old"});
  journal->append(Settings{.build = "current"});
  journal->append(Coverage{.resource = {"Pod", "v1", "pods"}});
  for (const int each : {1, 2, 3}) watch(Change::kModified, "a", each);
  see(Change::kAdded, Source::kWatch, pod("gone", "g", 4));
  see(Change::kDeleted, Source::kWatch, pod("gone", "g", 5));
  watch(Change::kModified, "a", 6);
  tick(50min);
  watch(Change::kModified, "a", 7);
  auto slow_reader = log->read();
  tick(20min);
  EXPECT_EQ(all_records(*slow_reader).size(), 10);
  EXPECT_EQ(slow_reader->key_of("g"), pod_key("gone"));
  slow_reader = nullptr;
  EXPECT_EQ(logged(), "other other ~a3 ~a6 ~a7");
  EXPECT_EQ(history(), "~a3 ~a6 ~a7");
  EXPECT_EQ(state(log->read()->first() - 1), "~a3");
  EXPECT_EQ(log->read()->settings_at(log->read()->first())->as<Settings>()->build, "current");
  EXPECT_EQ(log->read()->key_of("g"), std::nullopt);
  tick(2h);
  EXPECT_EQ(history(), "~a6 ~a7");
  EXPECT_EQ(log->verify().live_objects, 1);
  int names = 0;
  log->read()->names({}, [&](const ObjectKey&) { return ++names; });
  EXPECT_EQ(names, 1);
}

TEST_F(DiskTest, RetentionBySizeGivesTheDiskBackAndKeepsEveryLivingObject) {
  options.retention.max_bytes = 1 << 20;
  open();
  watch(Change::kAdded, "a", 1);
  for (int round = 0; round < 40; ++round) {
    churn(100);
    tick();
    ASSERT_LE(log->stats().bytes, options.retention.max_bytes) << round;
  }
  EXPECT_GT(log->stats().last - log->stats().first, 300);
  open();
  EXPECT_EQ(history(), "+a1");
  EXPECT_EQ(log->verify().live_objects, 11);
}

TEST_F(DiskTest, OnAFullDiskTheJournalGoesOnAndLaterRecordsTheHole) {
  open(Log::Mode::kKeepGoing);
  std::string told;
  const Pending subscription = journal->subscribe(brief_into(told));
  watch(Change::kAdded, "a", 1);
  const auto reader = log->read();
  disk.resize(0);
  watch(Change::kModified, "a", 2);
  journal->infer_deletion(pod_key("web"), "a", Source::kFence);
  watch(Change::kModified, "a", 3);
  tick();
  EXPECT_EQ(told, "+a1 ~a2 -a? [~a3]");
  EXPECT_THAT(log->stats().problem, HasSubstr("No space"));
  EXPECT_EQ(logged(), "+a1");

  disk.resize(1 << 30);
  tick_until_reset();
  EXPECT_EQ(resets, 1);
  EXPECT_EQ(journal->head(pod_key("web"))->resource_version, "1");
  EXPECT_THAT(last_hole(), HasSubstr("No space"));
  EXPECT_THAT(error_of([&] { reader->record(1); }), HasSubstr("ask again"));
}

TEST_F(DiskTest, ADiskThatIsFullAtTheStartGivesAWorkingJournal) {
  for (const char* expected : {"", "+a1"}) {
    close();
    disk.resize(0);
    resets = 0;
    open(Log::Mode::kKeepGoing);
    EXPECT_EQ(state(), expected);
    watch(Change::kModified, "a", 2);
    EXPECT_EQ(journal->head(pod_key("web"))->resource_version, "2");
    disk.resize(1 << 30);
    tick_until_reset();
    watch(Change::kAdded, "a", 1);
    EXPECT_EQ(state(), "+a1");
  }
}

TEST_F(DiskTest, OldHistoryGivesWayBeforeASmallDiskFills) {
  disk.resize(4 << 20);
  open(Log::Mode::kKeepGoing);
  for (int round = 0; round < 40; ++round) churn(100), tick();
  EXPECT_EQ(resets, 0);
  EXPECT_EQ(log->stats().last, 4000);
}

TEST_F(DiskTest, OldHistoryGivesWayWhenAnotherFillsTheDisk) {
  open(Log::Mode::kKeepGoing);
  for (int round = 0; round < 5; ++round) churn(1660), tick();
  open(Log::Mode::kKeepGoing);
  tick(), tick();
  const uint64_t full = log->stats().bytes;
  disk.resize(full);
  churn(1);
  tick_until_reset();
  EXPECT_FALSE(log->stats().degraded);
  EXPECT_LT(log->stats().bytes, full / 2);
  EXPECT_EQ(log->verify().live_objects, 10);
}

TEST_F(DiskTest, WhatABrokenOffCompactionLeftDoesNotKeepTheDiskFull) {
  open();
  churn(100);
  const auto records = all_records(*log->read());
  crash();
  std::ofstream(directory + "/000999.sst") << std::string(4 << 20, 'x');
  uint64_t full = 0;
  for (const auto& [name, bytes] : files()) full += bytes;
  disk.resize(full);
  open(Log::Mode::kKeepGoing);
  tick_until_reset();
  EXPECT_FALSE(log->stats().degraded);
  EXPECT_FALSE(fs::exists(directory + "/000999.sst"));
  EXPECT_THAT(all_records(*log->read()), testing::IsSupersetOf(records));
}

TEST_F(DiskTest, RoutineCompactionWaitsForRoom) {
  const auto tables = [&] {
    return std::ranges::count_if(files(), [](auto& each) { return each.first.ends_with(".sst"); });
  };
  for (int round = 0; round < 12; ++round) open(Log::Mode::kKeepGoing), churn(10);
  open(Log::Mode::kKeepGoing);
  disk.resize(log->stats().bytes + (200 << 10));
  for (int i = 0; i < 10; ++i) tick(), std::this_thread::sleep_for(10ms);
  EXPECT_EQ(tables(), 12);
  disk.resize(1 << 30);
  tick();
  for (int i = 0; i < 6000 && tables() >= 12; ++i) std::this_thread::sleep_for(10ms);
  EXPECT_LT(tables(), 12);
}

TEST_F(DiskTest, AWriterThatNeedNotGoOnThrowsOnAFullDisk) {
  open();
  disk.resize(0);
  EXPECT_THAT(error_of([&] { churn(1); }), HasSubstr("No space"));
}

TEST_F(DiskTest, DamageIsNeverServedAndGivesWayToANewLog) {
  open();
  churn(500);
  close();
  scribble_on(largest(".sst"));
  EXPECT_THAT(error_of([&] { Log::open(directory, Log::Mode::kRead)->verify(); }),
              HasSubstr("is damaged"));
  open(Log::Mode::kKeepGoing);
  EXPECT_THAT(last_hole(), HasSubstr("set aside"));
  EXPECT_TRUE(fs::exists(directory + "/damaged/CURRENT"));
  churn(10);
  EXPECT_EQ(log->verify().live_objects, 10);
}

TEST_F(DiskTest, AMissingFileIsDamageToo) {
  for (const char* name : {".sst", "CURRENT"}) {
    open();
    churn(5);
    close();
    fs::remove(largest(name));
    EXPECT_THAT(error_of([&] { open(); }), HasSubstr("is damaged"));
    open(Log::Mode::kKeepGoing);
    EXPECT_THAT(last_hole(), HasSubstr("set aside"));
  }
}

TEST_F(DiskTest, DamageThatAReaderFindsReplacesTheStoreUnderOtherReaders) {
  open();
  churn(4200);  // past an epoch, so that starting up does not read it all
  close();
  scribble_on(largest(".sst"));
  open(Log::Mode::kKeepGoing);
  journal->append(Settings{.build = "current"});
  EXPECT_THAT(error_of([&] { logged(); }), HasSubstr("is damaged"));
  std::atomic<bool> done = false;
  std::thread reader([&] {
    while (!done) error_of([&] { history("p1"); });
  });
  tick_until_reset();
  done = true;
  reader.join();
  EXPECT_EQ(resets, 1);
  EXPECT_THAT(last_hole(), HasSubstr("set aside"));
  EXPECT_EQ(log->read()->settings_at(2)->as<Settings>()->build, "current");
}

TEST_F(DiskTest, ABackupOfARunningLogRestoresWhateverBecomesOfTheOriginal) {
  open();
  churn(200);
  open();
  churn(5);
  const auto records = all_records(*log->read());
  EXPECT_EQ(log->backup(scratch / "backup"), 205);
  EXPECT_THAT(error_of([&] { log->backup(scratch / "backup"); }), HasSubstr("not an empty"));
  scribble_on(largest(".sst"));
  directory = scratch / "restored";
  EXPECT_EQ(Log::restore(scratch / "backup", directory), 205);
  open();
  EXPECT_EQ(all_records(*log->read()), records);
}

}  // namespace
}  // namespace logbook
