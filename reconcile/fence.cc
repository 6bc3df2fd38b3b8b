#include "reconcile/fence.h"

#include <fmt/core.h>

#include <algorithm>

namespace logbook {

bool same_intent(const Action& a, const Action& b) {
  return a.verb == b.verb && a.target == b.target && a.fences == b.fences;
}

Fence::Fence(LiveReads& reads, const Journal& journal, const Planner& planner,
             std::vector<Claim> claims, std::function<void()> done)
    : journal_(journal), planner_(planner), claims_(std::move(claims)) {
  const auto arrived = [this, done = std::move(done)](const Reading& reading) {
    readings_.emplace(reading.key, reading);
    if (readings_.size() == requests_.size()) done();
  };
  for (const Claim& claim : claims_) {
    evidence_.push_back(evidence(claim.action));
    for (const ObjectKey& key : claim.keys) {
      if (!requests_.contains(key)) requests_.emplace(key, reads.read(key, arrived));
    }
  }
}

Seq Fence::evidence(const Action& action) const {
  const Projection::Entry* entry = planner_.projection().entry(action.target);
  return entry != nullptr ? entry->seq : 0;
}

const Reading* Fence::failure(const Claim& claim) const {
  for (const ObjectKey& key : claim.keys) {
    if (!reading(key).answered) return &reading(key);
  }
  return nullptr;
}

bool Fence::clears(const Claim& claim) const {
  const auto earlier = std::ranges::find_if(
      claims_, [&](const Claim& each) { return same_intent(each.action, claim.action); });
  if (earlier == claims_.end() || evidence_[earlier - claims_.begin()] != evidence(claim.action)) {
    return false;
  }
  return std::ranges::all_of(claim.keys, [&](const ObjectKey& key) {
    const auto found = readings_.find(key);
    if (found == readings_.end() || !found->second.answered) return false;
    // A late stream may have brought another UID under this name while the read was under way.
    const auto head = key.name.empty() ? std::nullopt : journal_.head(key);
    return found->second.uid == (head ? head->uid : "");
  });
}

std::string Fence::findings(const Claim& claim) const {
  std::string text;
  for (const ObjectKey& key : claim.keys) {
    const Reading& found = reading(key);
    const std::optional<Object> object = planner_.peek(key);
    const Json& owner = claim.action.body["metadata"]["ownerReferences"].at(0);
    std::string state = "exists";
    if (!found.answered) {
      state = "could not be read: " + found.failure.message();
    } else if (key.name.empty()) {
      state = "were listed afresh";
    } else if (found.uid.empty()) {
      state = "is gone";
    } else if (object && object->terminating()) {
      state = "is being deleted";
    } else if (owner["name"] == key.name && owner["uid"] != found.uid) {
      state = "has been replaced by another of that name";
    }
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", key.text(), state);
  }
  return text;
}

}  // namespace logbook
