#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "query/findings/detectors.h"

namespace logbook::query {
namespace {

// Whether `life` came after its owner's end, and after an earlier child of that owner.
bool note_return(const Inquiry& inquiry, std::span<const Life> earlier, const Life& life,
                 const std::string& owner_uid, Finding& finding) {
  const auto sibling = [&](const Life& each) { return each.child_of(owner_uid); };
  const auto previous = std::find_if(earlier.rbegin(), earlier.rend(), sibling);
  if (previous == earlier.rend()) return false;
  const std::optional<Life> owner = life_of(inquiry.log, owner_uid, inquiry.range.to);
  const std::optional<Moment> end = owner ? ending(inquiry.log, *owner) : std::nullopt;
  if (!end) return false;

  const Life& original = *std::ranges::find_if(earlier, sibling);
  const Moment born = birth(inquiry.log, life);
  if (!precedes(*end, born, share_a_counter(*owner, original))) return false;

  const bool only_marked = !owner->deleted || end->seq != owner->last.seq;
  const std::string_view ended = only_marked ? "marked for deletion" : "deleted";
  occurred(finding, life, born);
  add_evidence(finding, owner->key, *end, fmt::format("its owner was {}", ended));
  add_evidence(finding, life.key, previous->last, "it was deleted");
  add_evidence(finding, life.key, born, "it was created again, for the same owner");
  finding.summary = fmt::format("created again {}after its owner {} was {}",
                                finding.count > 1 ? fmt::format("{} times ", finding.count) : "",
                                owner->key.text(), ended);
  return true;
}

}  // namespace

std::optional<Finding> find_resurrection(const Inquiry& inquiry, const std::vector<Life>& lives) {
  Finding finding{Finding::Type::kResurrection};
  for (size_t index = 1; index < lives.size(); ++index) {
    const Life& life = lives[index];
    if (!inquiry.range.has(life.first.seq)) continue;
    for (const std::string& owner : life.parents) {
      if (note_return(inquiry, std::span(lives).first(index), life, owner, finding)) break;
    }
  }
  return finding.count > 0 ? std::optional(finding) : std::nullopt;
}

}  // namespace logbook::query
