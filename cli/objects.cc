// The commands that show objects and how they changed.

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/list_printer.h"
#include "cli/phrases.h"
#include "cli/question.h"

namespace logbook::cli {
namespace {

Flag bookkeeping_flag(bool& show) {
  return {"--bookkeeping", &show, "",
          "Include resourceVersion, managedFields, generations and conditions' times"};
}

void note_nothing(Question& question, std::string_view what) {
  const std::string& ns = question.request()["namespace"].str();
  note(fmt::format("No {}{}.", what, ns.empty() ? "" : fmt::format(" in the namespace {}", ns)));
}

// A table for each life of each name.
class HistoryView {
 public:
  explicit HistoryView(bool with_changes) : with_changes_(with_changes) {}

  void add(const Json& message) {
    const Json& version = message["version"];
    const Json life{{"key", version["key"]}, {"uid", version["uid"]}};
    if (std::exchange(life_, life) != life) {
      table_.flush();
      if (!table_.empty()) print();
      print(Text(full_name_text(version["key"]), Style::kBold) +
            fmt::format(", life {}, uid {}", message["life"].integer(), version["uid"].str()));
      table_ = Table({"SEQ", "TIME", "VERSION", "CHANGE", "BY", "WHAT"});
    }
    table_.add({seq_text(version), time_text(version["time"]), version["resourceVersion"].str(),
                change_text(version), author_text(version), version["summary"].str()});
    if (with_changes_) {
      table_.flush();
      print_changes(message["changes"]);
    }
  }

  void flush() { table_.flush(); }

 private:
  bool with_changes_;
  Json life_;
  Table table_;
};

void show_history(Question& question, bool follow, bool with_changes) {
  if (!question.request().has("kind")) question.require_name("history");
  if (follow && !question.source().data_dir.empty()) {
    throw Error(Error::kInvalid, "-f follows a running logbook: give --server, not --data-dir");
  }
  question.default_namespace();
  question.request().set("follow", follow).set("omitObjects", question.format().empty());
  HistoryView view(with_changes);
  if (!follow) {
    const size_t count = question.list("History", "", [&](const Json& each) { view.add(each); });
    view.flush();
    if (count == 0) note_nothing(question, "versions");
    return;
  }
  // A list that never ends cannot be read, so each version is a document of its own.
  question.ask("History", [&](const Json& message) {
    if (!message.has("version")) return;
    if (question.format() == "yaml") write_out("---\n");
    question.format().empty() ? view.add(message) : question.print_value(message);
    view.flush();
    flush_out();
  });
}

void show_objects(Question& question) {
  const std::string& format = question.format();
  ListPrinter list(format, {{"apiVersion", "v1"}, {"kind", "List"}});
  Table table({"NAMESPACE", "NAME", "STATE", "VERSION", "SEQ", "CHANGED"});
  const bool as_table = format.empty() && !question.named();
  question.request().set("omitObjects", as_table || format == "name");
  question.ask("Get", [&](const Json& message) {
    const Json& version = message["version"];
    Json object = version["object"];
    if (version.is_null()) return;
    if (as_table) {
      table.add({version["key"]["namespace"].str(), name_text(version["key"]),
                 readiness_text(version), version["resourceVersion"].str(), seq_text(version),
                 time_text(version["time"])});
    } else if (format == "name") {
      print(name_text(version["key"]));
    } else if (question.named()) {
      if (format.empty()) object.edit("metadata").erase("managedFields");
      question.print_value(object);
    } else {
      list.add(object);
    }
  });
  table.flush();
  if (as_table && table.empty()) note_nothing(question, "objects");
  if (!as_table && !question.named() && format != "name") list.close();
}

void show_diff(const Json& diff) {
  const auto exists = [](const Json& side) { return !side.is_null() && side["type"] != "DELETED"; };
  const auto place = [](const Json& side) {
    return fmt::format("record {} ({})", seq_text(side), time_text(side["time"]));
  };
  const Json& from = diff["from"];
  const Json& to = diff["to"];
  std::string what = fmt::format("from {} to {}", place(from), place(to));
  if (!exists(from)) what = "added, as of " + place(to);
  if (!exists(to)) what = to.is_null() ? "not there yet" : "deleted in " + place(to);
  if (exists(from) && exists(to) && from["uid"] != to["uid"]) what = "replaced, " + what;
  print(Text(full_name_text((to.is_null() ? from : to)["key"]), Style::kBold) + ": " + what);
  print_changes(diff["changes"]);
}

void show_blame(const Json& blame) {
  Table table({"SEQ", "TIME", "BY", "FIELD"});
  for (const Json& field : blame["fields"].items()) {
    const bool old = field["predatesLog"].boolean();
    table.add({old ? "-" : seq_text(field), (old ? "by " : "") + time_text(field["time"]),
               author_text(field),
               Text(field["path"].str() + ": ", Style::kCyan) + field["value"].dump()});
  }
  table.flush();
}

}  // namespace

Command history_command() {
  struct Options : Question {
    bool follow = false;
    bool with_changes = false;
  };
  const auto options = std::make_shared<Options>();
  return Question::finish(
      {.name = "history",
       .summary = "How did this object change?",
       .details = "One line a version. Each life of a reused name has its own table.",
       .examples = {"logbook history deploy/web -n shop", "logbook history ksvc -A --since 10m -f"},
       .usage = "KIND[/NAME]",
       .flags = {options->labels(),
                 options->since(),
                 options->until(),
                 {"-f,--follow", &options->follow, "", "Go on with new versions as they come"},
                 {"-p,--patch", &options->with_changes, "", "Show each version's changes in full"},
                 options->output()}},
      options, [options](Question& question) {
        show_history(question, options->follow, options->with_changes);
        return 0;
      });
}

Command get_command() {
  const auto options = std::make_shared<Question>();
  return Question::finish(
      {.name = "get",
       .summary = "What did this object, kind or namespace look like then?",
       .details =
           "One object is shown as YAML, and several as a table. The kind `all` is every kind.",
       .examples = {"logbook get deploy/web -n shop --at 2026-03-01T03:00:00Z",
                    "logbook get all -n shop --at 10m"},
       .usage = "[KIND[/NAME]]",
       .flags = {options->labels(), options->point("--at", "at", "Default: the end of the log"),
                 options->output({"json", "yaml", "name"})}},
      options, [](Question& question) {
        question.default_namespace();
        show_objects(question);
        return 0;
      });
}

Command diff_command() {
  struct Options : Question {
    bool bookkeeping = false;
  };
  const auto options = std::make_shared<Options>();
  return Question::finish(
      {.name = "diff",
       .summary = "What changed between two times or versions?",
       .details = "List items match by key. With no --from, it shows the object's last change.",
       .examples = {"logbook diff deploy/web -n shop --from 1h",
                    "logbook diff all -n shop --from 1200 --to 1350"},
       .usage = "[KIND[/NAME]]",
       .flags = {options->labels(), options->point("--from,--since", "from", "The earlier state"),
                 options->point("--to,--until", "to",
                                "The later state. Default: the end of the log"),
                 bookkeeping_flag(options->bookkeeping), options->output()}},
      options, [options](Question& question) {
        question.default_namespace();
        question.request().set("bookkeeping", options->bookkeeping);
        if (question.list("Diff", "", show_diff) == 0) note_nothing(question, "differences");
        return 0;
      });
}

Command blame_command() {
  struct Options : Question {
    bool bookkeeping = false;
  };
  const auto options = std::make_shared<Options>();
  return Question::finish({.name = "blame",
                           .summary = "Who last set each field, and when?",
                           .examples = {"logbook blame deploy/web -n shop | grep replicas"},
                           .usage = "KIND/NAME",
                           .flags = {options->point("--at", "at", "Default: the end of the log"),
                                     bookkeeping_flag(options->bookkeeping), options->output()}},
                          options, [options](Question& question) {
                            question.require_name("blame");
                            question.request().set("bookkeeping", options->bookkeeping);
                            question.answer("Blame", show_blame);
                            return 0;
                          });
}

Command search_command() {
  struct Options : Question {
    std::vector<std::string> words;
    int64_t limit = 50;
  };
  const auto options = std::make_shared<Options>();
  Command command = Question::finish(
      {.name = "search",
       .summary = "Which names has the log seen, alive or not?",
       .details = "Each word must be in the kind, namespace or name. A UID finds its object.",
       .examples = {"logbook search checkout", "logbook search revision echo -n shop"},
       .usage = "WORD...",
       .flags = {{"--limit", &options->limit, "N", "Show at most this many"}, options->output()}},
      options, [options](Question& question) {
        question.request()
            .set("text", absl::StrJoin(options->words, " "))
            .set("limit", options->limit);
        question.answer("Search", [&](const Json& answer) {
          Table table({"NAMESPACE", "NAME", "STATE"});
          for (const Json& match : answer["matches"].items()) {
            table.add({match["key"]["namespace"].str(), name_text(match["key"]),
                       match["alive"].boolean() ? "alive" : "deleted"});
          }
          table.flush();
          if (table.empty()) note_nothing(question, "such names");
          if (answer["truncated"].boolean()) note("There are more: add a word, or raise --limit.");
        });
        return 0;
      });
  command.arguments = &options->words;
  return command;
}

}  // namespace logbook::cli
