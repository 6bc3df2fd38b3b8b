// Turns each YAML document into JSON, which the JSON splitter then takes apart.

#include <re2/re2.h>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"
#include "capture/splitter.h"

namespace logbook::capture {
namespace {

bool separates(std::string_view line) {
  return (line.starts_with("---") || line.starts_with("...")) &&
         (line.size() == 3 || static_cast<unsigned char>(line[3]) <= ' ');
}

class YamlSplitter final : public Splitter {
 public:
  YamlSplitter(Pieces text, uint64_t first_line) : text_(std::move(text)), next_line_(first_line) {}

  std::optional<Entry> next() override {
    for (;;) {
      if (auto entry = entries_ ? entries_->next() : std::nullopt) return entry;
      if (ended_ || cut_off_) return std::nullopt;
      read_document();
      convert();
    }
  }

  // Half a document is often valid YAML. kubectl puts a watch event's type last, though.
  bool blame_syntax() override {
    const bool mid_line = !document_.ends_with('\n');
    const bool is_event = document_.starts_with("object:");
    cut_off_ = ended_ && (mid_line ? is_event || documents_ > 1
                                   : is_event && document_.find("\ntype:") == std::string::npos);
    if (cut_off_) entries_ = nullptr;
    return cut_off_;
  }

 private:
  // YAML has three line ends: LF, CR LF and CR.
  void take_to_line_end() {
    if (std::exchange(after_cr_, false) && piece_.starts_with('\n')) piece_.remove_prefix(1);
    const size_t end = std::min(piece_.find_first_of("\r\n"), piece_.size());
    document_.append(piece_.substr(0, end));
    piece_.remove_prefix(end);
    if (piece_.empty()) return;
    after_cr_ = piece_.front() == '\r';
    piece_.remove_prefix(1);
    document_ += '\n';
  }

  void read_document() {
    line_ = next_line_;
    document_.clear();
    for (size_t line_start = 0;;) {
      if (piece_.empty()) piece_ = text_();
      ended_ = piece_.empty();
      take_to_line_end();
      if (document_.size() > kMaxEntryBytes) refuse_size();
      if (!ended_ && (document_.size() == line_start || document_.back() != '\n')) continue;
      ++next_line_;
      if (separates(std::string_view{document_}.substr(line_start))) {
        document_.resize(line_start);
        return;
      }
      if (ended_) return;
      line_start = document_.size();
    }
  }

  void convert() {
    entries_ = nullptr;
    ++documents_;
    Json json;
    try {
      json = parse_yaml(document_);
    } catch (const Error& error) {
      if (blame_syntax()) return;
      static const RE2 placed(R"((?s)not valid YAML at line (\d+): (.*))");
      uint64_t line = 0;
      std::string cause;
      if (!RE2::FullMatch(error.what(), placed, &line, &cause)) throw;
      line_ += line - 1;
      throw Error(Error::kInvalid, "neither JSON nor valid YAML: {}", printable(cause));
    }
    if (json.is_null()) {
      --documents_;
    } else if (json.is_object() || json.is_array()) {
      json_ = json.dump();
      entries_ = json_splitter(
          [rest = std::string_view{json_}]() mutable { return std::exchange(rest, {}); });
    } else if (!blame_syntax()) {
      throw Error(Error::kInvalid, "it holds no Kubernetes objects, as JSON or as YAML");
    }
  }

  Pieces text_;
  std::string_view piece_;
  uint64_t next_line_;
  uint64_t documents_ = 0;
  bool ended_ = false;
  bool after_cr_ = false;
  std::string document_;
  std::string json_;
  std::unique_ptr<Splitter> entries_;
};

}  // namespace

std::unique_ptr<Splitter> yaml_splitter(Pieces text, uint64_t first_line) {
  return std::make_unique<YamlSplitter>(std::move(text), first_line);
}

}  // namespace logbook::capture
