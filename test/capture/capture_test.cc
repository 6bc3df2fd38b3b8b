#include <absl/strings/str_replace.h>
#include <zlib.h>
#include <zstd.h>

#include <random>
#include <sstream>

#include "base/yaml.h"
#include "test/capture/round_trip.h"
#include "test/store/fixture.h"

namespace logbook {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string at(int second) { return fmt::format("2026-01-01T00:00:{:02}Z", second); }

Json born(Json object, int second) {
  object.edit("metadata").set("creationTimestamp", at(second));
  return object;
}

// In kubectl's order.
Json event(const char* type, const Json& object) { return {{"object", object}, {"type", type}}; }

std::string line(const char* type, const Json& object) {
  return Json{{"type", type}, {"object", object}}.dump() + "\n";
}

std::string audit(const char* verb, const char* user, int second, const Json& answer = {}) {
  return Json{{"kind", "Event"},
              {"auditID", at(second)},
              {"stage", "ResponseComplete"},
              {"verb", verb},
              {"user", {{"username", user}}},
              {"objectRef", {{"resource", "pods"}, {"namespace", "shop"}, {"name", "web"}}},
              {"responseStatus", {{"code", 200}}},
              {"responseObject", answer},
              {"stageTimestamp", at(second)}}
             .dump() +
         "\n";
}

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

const Json kFirst = born(pod("web", "a", 1), 1);
const Json kSecond = born(pod("web", "a", 2), 1).set("status", "é \"}\\");
const Json kLast = born(pod("web", "a", 3), 1);
const std::string kStream =
    line("ADDED", kFirst) + line("MODIFIED", kSecond) + line("DELETED", kLast);

class CaptureTest : public StoreTest {
 protected:
  CaptureTest() { start_afresh(); }

  void start_afresh() {
    close();
    directory = fmt::format("/log{}", ++logs_);
    log = Log::open(directory, Log::Mode::kWrite, env);
  }

  template <typename... Texts>
  ImportTotals import(const Texts&... texts) {
    journal = nullptr;
    std::vector<std::string> files;
    for (const std::string& text : {std::string(texts)...}) {
      std::ofstream(files.emplace_back(scratch / fmt::format("file{}", files.size()))) << text;
    }
    return import_files(*log, files);
  }
  std::string refusal(const std::string& text) {
    return error_of([&] { import(text); });
  }

  std::string gzipped(const std::string& text) const {
    gzFile file = gzopen((scratch / "gz").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return contents(scratch / "gz");
  }
  static std::string zstd(const std::string& text) {
    std::string bytes(ZSTD_compressBound(text.size()), '\0');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
    return bytes;
  }

  std::string users() const {
    std::string text;
    log->read()->history(pod_key("web"), Reader::Objects::kWithout, [&](const Record& record) {
      text += fmt::format("{}:{} ", brief(record), record.as<Observation>()->user);
      return true;
    });
    return text;
  }

  // Pod web is reconciled with a setting from another namespace, beside a pod that it ignores.
  void record_a_controller() {
    open();
    Json setting = pod("setting", "s", 1);
    setting.edit("metadata").set("namespace", "system");
    journal->append(Settings{"1.0", "pods", {{"flag", false}}, {{"limit", 0}}});
    journal->append(Coverage{.resource = {"Pod", "v1", "pods", true, {"po"}}});
    see(Change::kAdded, Source::kList, setting);
    see(Change::kAdded, Source::kList, pod("other", "o", 2));
    reply("a", 4);
    watch(Change::kAdded, "a", 3);
    now += 1s;
    const Json plan{{"waiting", "for \xff"}};
    journal->append(Decision{"pod",
                             pod_key("web"),
                             5,
                             now,
                             {{pod_key("web"), 5}, {{"Pod", "system", "setting"}, 3}},
                             {},
                             plan});
    journal->append(
        Outcome{7, 0, Outcome::Result::kStopped, pod_key("web"), "a", "4", 404, "gone"});
    journal->infer_deletion(pod_key("web"), "a", Source::kFence);
    see(Change::kAdded, Source::kWatch,
        pod("key", "k", 5).set("kind", "Secret").set("data", {{"password", "hunter2"}}));
  }

 private:
  int logs_ = 0;
};

TEST_F(CaptureTest, EveryFormOfAWatchGivesTheSameLog) {
  const std::vector events{event("ADDED", kFirst), event("MODIFIED", kSecond),
                           event("DELETED", kLast)};
  std::string indented;
  std::string yaml;
  std::string windows = "\xef\xbb\xbf";
  for (const Json& each : events) {
    indented += each.pretty();
    yaml += "---\n" + to_yaml(each);
    windows += each.dump() + "\r\n\r\n";
  }
  std::string utf16 = "\xff\xfe";
  for (const char byte : indented) {
    if (byte != '\xc3') utf16 += {byte == '\xa9' ? '\xe9' : byte, '\0'};
  }
  std::string one_line = kStream;
  std::erase(one_line, '\n');
  import(kStream);
  EXPECT_EQ(logged(), "+a1 ~a2 -a3");
  const std::string expected = exported(*log);
  for (const std::string& form :
       {indented, yaml, absl::StrReplaceAll(yaml, {{"\n", "\r"}}),
        absl::StrReplaceAll(yaml, {{"\n", "\r\n"}}), windows, utf16, one_line + "\n",
        Json::array(events).pretty(), gzipped(kStream.substr(0, 50)) + gzipped(kStream.substr(50)),
        zstd(yaml)}) {
    start_afresh();
    EXPECT_THAT(import(form).warnings, IsEmpty()) << form;
    EXPECT_EQ(exported(*log), expected) << form;
  }
}

TEST_F(CaptureTest, ListsAndLoneObjectsAreSnapshots) {
  const Json item = pod("item", "i", 7).erase("kind").erase("apiVersion");
  import(Json{{"apiVersion", "v1"},
              {"items", Json::array({kFirst})},
              { "kind",
                "List" }}
             .pretty() +
         Json{{"kind", "PodList"},
              {"apiVersion", "v1"},
              { "items",
                Json::array({item}) }}
             .dump() +
         Json(kSecond).set("items", Json::array({1})).dump());
  EXPECT_EQ(logged(), "+a1 +i7 ~a2");
  EXPECT_TRUE(log->read()->state(pod_key("item"), 3));
}

TEST_F(CaptureTest, FilesMergeByTheirObjectsOwnTimes) {
  Json doomed = born(pod("web", "a", 3), 1);
  doomed.edit("metadata").set("deletionTimestamp", at(50)).set("deletionGracePeriodSeconds", 30);
  import(line("ADDED", pod("undated", "u", 1)) + line("ADDED", kFirst) + line("MODIFIED", doomed) +
             line("DELETED", kLast),
         line("ADDED", born(pod("other", "o", 2), 10)));
  std::vector<std::string> times;
  for (const Record& record : all_records(*log->read())) times.push_back(format_time(record.time));
  EXPECT_THAT(times, ElementsAre(at(1), at(1), at(10), at(20), at(20)));
}

TEST_F(CaptureTest, AFileCutAnywhereImportsUpToTheCutAndSaysWhere) {
  const size_t second_line = kStream.find('\n') + 1;
  for (size_t cut = second_line + 1; cut < kStream.find('\n', second_line); ++cut) {
    ASSERT_THAT(import(kStream.substr(0, cut)).warnings,
                ElementsAre(HasSubstr("cut off at line 2")));
  }
  const std::string yaml =
      to_yaml(event("ADDED", kFirst)) + "---\n" + to_yaml(event("DELETED", kLast));
  EXPECT_THAT(import(yaml.substr(0, yaml.size() - 40)).warnings, ElementsAre(HasSubstr("cut off")));
  EXPECT_EQ(logged(), "+a1");
  const std::string packed = gzipped(kStream);
  EXPECT_THAT(import(packed.substr(0, packed.size() - 14)).warnings,
              ElementsAre(HasSubstr("cut off at line 3")));
  EXPECT_EQ(logged(), "+a1 ~a2");
}

TEST_F(CaptureTest, AnythingElseThatIsWrongNamesFileLineAndCause) {
  const std::string good = line("ADDED", kFirst);
  const std::map<std::string, std::string> causes{
      {"oops\n", "expected a JSON object"},
      {"{oops}\n", "not valid JSON"},
      {"{\"type\":\"ADDED\",\"object\":{\"a\":tru}}\n", "not valid JSON"},
      {good.substr(0, 30) + "\n" + good, "not valid JSON"},
      {good.substr(0, 33) + "\n" + good, "not valid JSON"},
      {good.substr(0, 39) + "\n" + good + good, "not valid JSON"},
      {"{\"a\":1}\n", "not a Kubernetes object"},
      {line("CHANGED", kFirst), "\"type\" is \"CHANGED\""},
      {line("ADDED", {{"kind", "Pod"}}), "an object has no metadata.name"},
      {R"({"record":"header","logbookCapture":2})", "it is from a newer logbook"},
      {"{\"a\":" + std::string(20000, '['), "JSON is nested more than"},
      {"{\"a\":\"" + std::string(33 << 20, 'x') + "\"}", "an entry is over the limit"}};
  for (const auto& [bad, cause] : causes) {
    EXPECT_THAT(refusal(good + bad), HasSubstr("file0, line 2: " + cause)) << bad.substr(0, 80);
  }
  EXPECT_THAT(refusal(to_yaml(kFirst) + "---\na: [\nb: }\n"), HasSubstr("line 13: neither"));
  EXPECT_EQ(logged(), "+a1");
  EXPECT_THAT(error_of([&] { check_readable({scratch / "absent"}); }), HasSubstr("No such file"));
}

TEST_F(CaptureTest, ALongFileIsReadInOrderUpToItsFault) {
  std::string text;
  for (int version = 1; version <= 6000; ++version)
    text += line("MODIFIED", pod("web", "a", version));
  EXPECT_THAT(refusal(text + "oops"), HasSubstr("line 6001"));
  EXPECT_EQ(state(), "~a6000");
  EXPECT_EQ(log->stats().last, 6000);
}

TEST_F(CaptureTest, ImportingTwiceDoublesNothing) {
  record_a_controller();
  const std::string capture = exported(*log);
  EXPECT_EQ(import(capture).records, 0);
  const std::string bare = pod("bare", "", 0).dump();
  for (const std::string& text : {capture, kStream, audit("delete", "ada", 9),
                                  bare + pod("bare", "", 0).set("status", 1).dump() + bare}) {
    start_afresh();
    import(line("ADDED", pod("earlier", "e", 1)));
    EXPECT_GT(import(text).records, 0);
    EXPECT_EQ(import(text).records, 0) << text;
  }
  EXPECT_EQ(logged(), "+e1 + ~ ~");
}

TEST_F(CaptureTest, TheRestOfACutCaptureJoinsOn) {
  record_a_controller();
  const std::string capture = exported(*log);
  start_afresh();
  import(capture.substr(0, capture.size() / 2));
  import(capture);
  EXPECT_EQ(exported(*log), capture);
}

TEST_F(CaptureTest, AnAuditLogAloneGivesVersionsUsersAndTimes) {
  import(audit("create", "ada", 2, kFirst) + audit("get", "eve", 3) +
         audit("patch", "bob", 4, kSecond) + audit("delete", "cy", 6));
  EXPECT_EQ(users(), "+a1:ada ~a2:bob -a:cy ");
  EXPECT_EQ(format_time(log->read()->record(3)->time), at(6));
}

TEST_F(CaptureTest, AnAuditLogNamesTheUsersOfAWatchCapture) {
  const std::string stream = kStream + line("ADDED", born(pod("web", "b", 4), 6));
  const std::string audited =
      audit("create", "ada", 1) + audit("patch", "bob", 4, kSecond) + audit("delete", "cy", 6);
  import(audited, stream);
  EXPECT_EQ(users(), "+a1:ada ~a2:bob -a3:cy +b4: ");
  start_afresh();
  import(stream);
  EXPECT_EQ(import(audited).attributed, 3);
  EXPECT_EQ(import(audited).records, 0);
  EXPECT_EQ(users(), "+a1:ada ~a2:bob -a3:cy +b4: ");
}

TEST_F(CaptureTest, ADeletionThatAFinalizerHoldsUpIsNotYetADeletion) {
  Json marked = kSecond;
  marked.edit("metadata").set("deletionTimestamp", at(4)).set("finalizers", Json::array({"f"}));
  import(line("ADDED", kFirst) + line("MODIFIED", marked) +
             line("ADDED", born(pod("x", "x", 3), 40)) + line("DELETED", kLast),
         audit("delete", "cy", 4));
  EXPECT_EQ(users(), "+a1: ~a2:cy -a3:cy ");
}

TEST_F(CaptureTest, ImportedSecretsAreRedacted) {
  const Json secret = Json(kFirst).set("kind", "Secret").set("stringData", {{"key", "hunter2"}});
  import(audit("create", "ada", 2, secret));
  EXPECT_THAT(exported(*log), AllOf(HasSubstr("redacted:"), Not(HasSubstr("hunter2"))));
}

TEST_F(CaptureTest, ExportImportExportGivesTheSameFile) {
  record_a_controller();
  const auto records = all_records(*log->read());
  for (const std::string& capture : {exported(*log, {.from = 7}), exported(*log, {.ns = "system"}),
                                     exported(*log, {.to = 4}), exported(*log)}) {
    start_afresh();
    import(capture);
    EXPECT_EQ(exported(*log), capture);
  }
  EXPECT_EQ(all_records(*log->read()), records);
}

TEST_F(CaptureTest, ANarrowCaptureCarriesWhatItsDecisionsRead) {
  record_a_controller();
  const std::string capture = exported(*log, {.from = 7, .keys = {{pod_key("web")}}});
  start_afresh();
  import(capture);
  EXPECT_EQ(logged(), "other other +s1 +a4 other other other -a?");
  const auto reader = log->read();
  const Decision decision = *reader->record(6)->as<Decision>();
  for (const auto& [key, seq] : decision.reads) EXPECT_EQ(reader->state(key, 6)->seq, seq);
  EXPECT_EQ(decision.cause, 4);
  EXPECT_EQ(reader->record(7)->as<Outcome>()->decision, 6);
  EXPECT_TRUE(reader->settings_at(6));
}

TEST_F(CaptureTest, WhatIsNotAllowedStaysOutWithAllThatReadIt) {
  record_a_controller();
  const std::string capture =
      exported(*log, {.allowed = [](const ObjectKey& key) { return key.ns == "shop"; }});
  EXPECT_THAT(capture,
              AllOf(HasSubstr("other"), Not(HasSubstr("setting")), Not(HasSubstr("gone"))));
}

TEST_F(CaptureTest, TheFirstReleasesDataDirectoryAndCaptureStillOpen) {
  const std::string fixtures = LOGBOOK_SOURCE_DIR "/test/fixtures/";
  const std::string capture = contents(fixtures + "capture-1.jsonl");
  EXPECT_THAT(import(capture).warnings, IsEmpty());
  EXPECT_EQ(exported(*log), capture);

  env = nullptr;
  directory = scratch / "copy";
  std::filesystem::copy(fixtures + "data-1", directory);
  open();
  EXPECT_EQ(log->verify().live_objects, 3);
  EXPECT_EQ(exported(*log), capture);
  EXPECT_EQ(journal->cursor("Pod", "")->resource_version, "9");
  watch(Change::kModified, "a", 7);
  EXPECT_EQ(history(), "~a2 ~a5 [~a6] [~a7] ~a8 -a?");
}

TEST_F(CaptureTest, MutatedInputIsTakenOrRefusedButNeverBreaksTheLog) {
  record_a_controller();
  const std::vector<std::string> seeds{exported(*log), kStream, to_yaml(event("ADDED", kSecond)),
                                       audit("create", "ada", 2, kFirst) + audit("delete", "cy", 6),
                                       Json{{"items", Json::array({kFirst, kLast})}}.pretty()};
  const std::string_view bytes = "{}[]\",:\\\n 09-a\xff";
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string input = seeds[round % seeds.size()];
    const size_t place = random() % input.size();
    input.replace(place, random() % 4, random() % 3, bytes[random() % bytes.size()]);
    ASSERT_EQ(fault_in_importing(input, scratch / "mutant"), "") << input;
  }
}

}  // namespace
}  // namespace logbook
