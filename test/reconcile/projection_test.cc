#include "reconcile/pure/projection.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace logbook {
namespace {

class Projected : public testing::Test {
 protected:
  static ObjectKey widget(int number) { return {"Widget", "shop", std::to_string(number)}; }

  std::string noise(size_t size) {
    std::string text(size, ' ');
    for (char& each : text) each = static_cast<char>('a' + random() % 26);
    return text;
  }

  void observe(int number, const std::string& spec,
               Observation::Change change = Observation::Change::kModified) {
    Observation seen;
    seen.key = widget(number);
    seen.change = change;
    seen.object = Json{{"metadata", {{"name", seen.key.name}}}, {"spec", spec}}.dump();
    Record record;
    record.seq = ++seq;
    record.body = std::move(seen);
    projection.apply(record);
  }

  // What the first `count` widgets' texts take of the heap.
  size_t text_bytes(int count) const {
    std::set<const std::string*> bases;
    size_t bytes = 0;
    for (int number = 0; number < count; ++number) {
      const PackedText& text = projection.entry(widget(number))->text;
      bytes += text.bytes.capacity();
      if (text.base && bases.insert(text.base.get()).second) bytes += text.base->capacity();
    }
    return bytes;
  }

  std::mt19937 random{1};
  Seq seq = 0;
  Projection projection{{{.resource = {.kind = "Widget"}}}};
};

TEST_F(Projected, EachObjectReadsAsLastObservedHoweverLikeOrUnlikeTheOthers) {
  const std::vector<std::string> sorts{"", noise(450), noise(600), noise(900), noise(5000)};
  std::map<int, std::string> specs;
  for (int step = 0; step < 6000; ++step) {
    const auto number = static_cast<int>(random() % 2000);
    specs[number] = sorts[random() % sorts.size()];
    specs[number] += noise(random() % 100);
    observe(number, specs[number]);
  }
  for (const auto& [number, spec] : specs) {
    ASSERT_EQ(projection.peek(widget(number))->spec().str(), spec) << number;
  }
}

TEST_F(Projected, LikeObjectsTakeLittleRoomEvenAfterAnUnlikeFirst) {
  observe(0, noise(3000));
  const std::string common = noise(3000);
  for (int number = 1; number < 100; ++number) observe(number, common + noise(50));
  EXPECT_LT(text_bytes(100), 100 * common.size() / 10);
}

TEST_F(Projected, ADeletedObjectKeepsNoText) {
  observe(0, noise(400));
  observe(0, "", Observation::Change::kDeleted);
  EXPECT_EQ(text_bytes(1), std::string().capacity());
}

}  // namespace
}  // namespace logbook
