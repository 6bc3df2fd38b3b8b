// The commands that judge: what went wrong, and what this build would do otherwise.

#include <fmt/core.h>

#include <map>

#include "cli/commands.h"
#include "cli/list_printer.h"
#include "cli/phrases.h"
#include "cli/question.h"
#include "query/findings.h"

namespace logbook::cli {
namespace {

Json key_of(const Json& finding) {
  const std::string group = finding.has("group") ? "." + finding["group"].str() : "";
  return {{"kind", finding["kind"].str() + group},
          {"namespace", finding["namespace"]},
          {"name", finding["name"]}};
}

void show_finding(const Json& finding) {
  print(Text(finding["type"].str(), Style::kRed) + " " +
        Text(full_name_text(key_of(finding)), Style::kBold) + ": " + finding["summary"].str());
  Table table;
  for (const Json& each : finding["evidence"].items()) {
    table.add(
        {"", seq_text(each), time_text(each["time"]), name_text(each["key"]), each["note"].str()});
  }
  table.flush();
}

void show_findings(const Question& question) {
  ListPrinter list(question.format());
  std::map<std::string, size_t> counts;
  question.ask("Findings", [&](const Json& message) {
    Json finding = message["finding"];
    if (finding.is_null()) return;
    finding.set("namespace", finding["namespace"].str());  // even where there is none
    question.format().empty() ? show_finding(finding) : list.add(finding);
    ++counts[finding["type"].str()];
  });
  if (!question.format().empty()) return list.close();
  if (counts.empty()) return print("No findings.");
  print();
  for (const auto& [type, count] : counts)
    print(fmt::format("{}: {}", type, plural(count, "object")));
}

std::string totals_text(const Json& totals) {
  const std::string differences = plural(totals["differences"].integer(), "difference");
  if (totals["otherController"].boolean()) {
    return fmt::format("This log has no decision of logbook's. Against what the cluster did: {}.",
                       differences);
  }
  return fmt::format("Replayed {}: {}.", plural(totals["decisions"].integer(), "decision"),
                     differences);
}

int show_replay(const Question& question) {
  const bool for_person = question.format().empty();
  ListPrinter list(question.format());
  Json totals;
  question.ask("Replay", [&](const Json& message) {
    const Json& difference = message["difference"];
    totals = message["totals"];
    if (difference.is_null()) return;
    if (!for_person) return list.add(difference);
    print(Text(fmt::format("{}  {}  ", seq_text(difference), time_text(difference["time"]))) +
          Text(full_name_text(difference["subject"]), Style::kBold) + ": " +
          difference["summary"].str());
    print_changes(difference["changes"]);
  });
  if (!for_person) list.close();
  (for_person ? print : note)(totals_text(totals));
  return totals["differences"].integer() > 0 ? 1 : 0;
}

void show_shadow(const Question& question) {
  size_t rolls = 0;
  const size_t writes = question.list("Shadow", "write", [&](const Json& write) {
    const bool rolling = write["rollsPods"].boolean();
    rolls += rolling ? 1 : 0;
    const std::string& ns = write["action"]["target"]["namespace"].str();
    print(Text(rolling ? "ROLLS PODS " : "", Style::kRed) + (ns.empty() ? "" : ns + ": ") +
          "would " + action_text(write["action"]));
    print_changes(write["changes"]);
  });
  if (!question.format().empty()) return;
  print(fmt::format("A swap now would roll {}, and send {} in all.", plural(rolls, "Deployment"),
                    plural(writes, "write")));
}

}  // namespace

Command findings_command() {
  struct Options : Question {
    std::vector<std::string> types;
    Duration patience = query::kDefaultPatience;
  };
  const auto options = std::make_shared<Options>();
  return Question::finish(
      {.name = "findings",
       .summary = "What went wrong?",
       .details =
           "One finding for each object and type, with its evidence. Without -n, it looks in "
           "every namespace.",
       .examples = {"logbook findings --since 1h",
                    "logbook findings deploy --type resurrection -o json"},
       .usage = "[KIND[/NAME]]",
       .flags = {options->labels(),
                 options->since(),
                 options->until(),
                 {.names = "--type",
                  .target = &options->types,
                  .value = "TYPE,...",
                  .help = "Only these",
                  .choices = {query::kFindingTypes.begin(), query::kFindingTypes.end()}},
                 {"--patience", &options->patience, "DURATION",
                  "How long a deletion may take before what is left is stuck or orphaned"},
                 options->output()}},
      options, [options](Question& question) {
        for (const std::string& type : options->types) question.request().edit("types").push(type);
        question.request().set("patience", fmt::format("{:.6f}s", to_seconds(options->patience)));
        show_findings(question);
        return 0;
      });
}

Command replay_command() {
  const auto options = std::make_shared<Question>();
  return Question::finish(
      {.name = "replay",
       .summary = "Would this build decide the same?",
       .details =
           "It recomputes each decision, with no cluster, and exits with 1 on any difference. "
           "On another controller's log it shows where logbook would have acted otherwise.",
       .examples = {"logbook replay --data-dir ./data",
                    "logbook replay ksvc/echo -n shop --since 1h"},
       .usage = "[KIND[/NAME]]",
       .flags = {options->since(), options->until(), options->output()}},
      options, show_replay);
}

Command shadow_command() {
  const auto options = std::make_shared<Question>();
  return Question::finish({.name = "shadow",
                           .summary = "What would a logbook that runs with --dry-run write now?",
                           .details = "The Deployments whose pods a swap would replace come first.",
                           .examples = {"logbook shadow", "logbook shadow deploy -n shop"},
                           .usage = "[KIND[/NAME]]",
                           .flags = {options->output()}},
                          options, [](const Question& question) {
                            show_shadow(question);
                            return 0;
                          });
}

}  // namespace logbook::cli
