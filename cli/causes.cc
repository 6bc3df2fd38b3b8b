// The commands that tell what happened, and why.

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/phrases.h"
#include "cli/question.h"

namespace logbook::cli {
namespace {

constexpr size_t kDeepestIndent = 20;

Text version_text(const Json& version) {
  const std::string& type = version["type"].str();
  const Style style = type == "ADDED"     ? Style::kGreen
                      : type == "DELETED" ? Style::kRed
                                          : Style::kPlain;
  Text text(version["summary"].str(), style);
  if (!version.has("manager") && !version.has("user")) return text;
  return text + " [" + author_text(version) + "]";
}

Text event_text(const Json& event) {
  const int64_t count = event["count"].integer();
  return {fmt::format("Event {}{}: {}", event["reason"].str(),
                      count > 1 ? fmt::format(" (x{})", count) : "", event["message"].str()),
          event["type"] == "Warning" ? Style::kYellow : Style::kDim};
}

Text entry_text(const Json& entry) {
  if (entry.has("version")) return version_text(entry["version"]);
  if (entry.has("event")) return event_text(entry["event"]);
  const Text logbook("logbook: ", Style::kCyan);
  if (entry.has("waiting")) return logbook + "waits: " + entry["waiting"].str();
  const Json& action = entry["action"];
  return logbook + action_text(action) + ": " + outcome_text(action["outcomes"].at(0));
}

// The tree, then what happened in it, then what is left of a teardown.
class TimelineView {
 public:
  explicit TimelineView(bool one_namespace) : one_namespace_(one_namespace) {}

  void add(const Json& message) {
    for (const Json& lane : message["lanes"].items()) {
      const size_t depth = std::min<size_t>(lane["depth"].integer(), kDeepestIndent);
      turn_to(lanes_).add({std::string(2 * depth, ' ') + name(lane["key"]),
                           time_text(lane["firstSeen"]), time_text(lane["deleted"])});
    }
    for (const Json& entry : message["entries"].items()) {
      turn_to(entries_).add(
          {seq_text(entry), time_text(entry["time"]), name(entry["key"]), entry_text(entry)});
    }
    for (const Json& blocker : message["blockers"].items()) {
      turn_to(blockers_).add({name(blocker["key"]), {blocker["reason"].str(), Style::kYellow}});
    }
  }

  void finish() {
    if (current_ != nullptr) current_->flush();
    if (entries_.empty()) note("Nothing happened.");
  }

 private:
  std::string name(const Json& key) const {
    return one_namespace_ ? name_text(key) : full_name_text(key);
  }

  Table& turn_to(Table& table) {
    if (current_ != nullptr && current_ != &table) {
      current_->flush();
      print();
    }
    return *(current_ = &table);
  }

  bool one_namespace_;
  Table lanes_{{"OBJECT", "FIRST SEEN", "DELETED"}};
  Table entries_{{"SEQ", "TIME", "OBJECT", "WHAT"}};
  Table blockers_{{"STILL BLOCKING", "WHY"}};
  Table* current_ = nullptr;
};

void show_timeline(Question& question) {
  if (question.format().empty()) {
    TimelineView view(question.named() || question.request().has("namespace"));
    question.ask("Timeline", [&](const Json& message) { view.add(message); });
    view.finish();
    return;
  }
  Json whole{{"lanes", Json::array()}, {"entries", Json::array()}, {"blockers", Json::array()}};
  question.ask("Timeline", [&](const Json& message) {
    for (const auto& [part, items] : message.members()) {
      for (const Json& item : items.items()) whole.edit(part).push(item);
    }
  });
  question.print_value(whole);
}

Text read_text(const Json& read) {
  std::string found = "not seen";
  if (read.has("seq")) {
    found = fmt::format(
        "{}, record {}",
        read["deleted"].boolean() ? "deleted" : "version " + read["resourceVersion"].str(),
        seq_text(read));
  }
  return {fmt::format("read {}: {}", name_text(read["key"]), found), Style::kDim};
}

// Only the last decision of a chain shows what it read, unless all are asked for.
void add_decision(const Json& decision, bool with_reads, Table& table) {
  const auto detail = [&](const Text& text) { table.add({"", "", Text("  ") + text}); };
  table.add(
      {seq_text(decision), time_text(decision["time"]),
       Text(fmt::format("logbook's {} reconciler", decision["reconciler"].str()), Style::kCyan) +
           " looked at " + name_text(decision["subject"])});
  if (with_reads) {
    for (const Json& read : decision["reads"].items()) detail(read_text(read));
  }
  for (const Json& action : decision["actions"].items()) {
    if (!with_reads && !action.has("outcomes")) continue;
    detail(Text("planned to ") + action_text(action));
    if (!action.has("outcomes")) detail({"  left for a later pass", Style::kDim});
    for (const Json& outcome : action["outcomes"].items())
      detail(Text("  ") + outcome_text(outcome));
  }
  if (decision.has("waiting")) detail("waits: " + decision["waiting"].str());
}

void show_why(const Json& answer, bool all_reads) {
  bool decided = false;
  for (const Json& chain : answer["chains"].items()) {
    if (&chain != &answer["chains"].at(0)) print();
    print({chain["question"].str() + ":", Style::kBold});
    Table table;
    const Json* last_decision = nullptr;
    for (const Json& step : chain["steps"].items()) {
      if (step.has("decision")) last_decision = &step;
    }
    for (const Json& step : chain["steps"].items()) {
      const Json& version = step["version"];
      if (step.has("decision")) {
        add_decision(step["decision"], all_reads || &step == last_decision, table);
      } else if (step.has("note")) {
        table.add({"", "", {step["note"].str(), Style::kDim}});
      } else {
        table.add({seq_text(version), time_text(version["time"]),
                   Text(name_text(version["key"]) + ": ") + version_text(version)});
      }
    }
    table.flush();
    decided |= last_decision != nullptr;
  }
  if (!decided) note("logbook made no decision here: these steps follow from owner references.");
}

}  // namespace

Command timeline_command() {
  const auto options = std::make_shared<Question>();
  return Question::finish(
      {.name = "timeline",
       .summary = "What happened to this object, all that it owned, and their Events?",
       .details = "It shows the owner tree, then all that happened in order, with what logbook did "
                  "and held back. In a teardown it ends with what is still blocking.",
       .examples = {"logbook timeline ksvc/echo -n shop", "logbook timeline -n shop --since 10m"},
       .usage = "[KIND[/NAME]]",
       .flags = {options->labels(), options->since(), options->until(), options->output()}},
      options, [](Question& question) {
        question.default_namespace();
        show_timeline(question);
        return 0;
      });
}

Command why_command() {
  struct Options : Question {
    bool all_reads = false;
  };
  const auto options = std::make_shared<Options>();
  return Question::finish(
      {.name = "why",
       .summary = "Why did logbook do this, or hold back?",
       .details =
           "The chain from a user's change through each decision, with what it read and what "
           "its fence said. --at with the number of a version explains just that version.",
       .examples = {"logbook why deploy/echo-00001-deployment -n shop",
                    "logbook why route/echo -n shop --at 1284"},
       .usage = "KIND/NAME",
       .flags = {options->point("--at", "at", "Default: the end of the log"),
                 {"--reads", &options->all_reads, "",
                  "Show what every decision read, not just the last"},
                 options->output()}},
      options, [options](Question& question) {
        question.require_name("why");
        question.answer("Why", [&](const Json& answer) { show_why(answer, options->all_reads); });
        return 0;
      });
}

}  // namespace logbook::cli
