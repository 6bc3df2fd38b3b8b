#include "reconcile/agenda.h"

#include <algorithm>

namespace logbook {

Agenda::Id Agenda::add(Seq rank) {
  tasks_[++last_id_].rank = rank;
  return last_id_;
}

void Agenda::remove(Id id) {
  listen(id, {});
  const Task& task = tasks_.at(id);
  queue_.erase({task.rank, id});
  if (task.running) --running_;
  tasks_.erase(id);
}

void Agenda::listen(Id id, std::vector<Topic> topics) {
  std::ranges::sort(topics);
  topics.erase(std::unique(topics.begin(), topics.end()), topics.end());
  std::vector<Topic>& before = tasks_.at(id).topics;
  for (const Topic topic : before) {
    if (std::ranges::binary_search(topics, topic)) continue;
    std::vector<Id>& ids = listeners_.at(topic);
    std::erase(ids, id);
    if (ids.empty()) listeners_.erase(topic);
  }
  for (const Topic topic : topics) {
    if (!std::ranges::binary_search(before, topic)) listeners_[topic].push_back(id);
  }
  before = std::move(topics);
}

void Agenda::publish(const std::vector<Topic>& topics, Seq cause) {
  for (const Topic topic : topics) {
    const auto found = listeners_.find(topic);
    if (found == listeners_.end()) continue;
    for (const Id id : found->second) wake(id, cause);
  }
}

void Agenda::wake(Id id, Seq cause) {
  const auto found = tasks_.find(id);
  if (found == tasks_.end()) return;
  Task& task = found->second;
  if (cause != 0 || !task.woken) task.cause = cause;
  if (std::exchange(task.woken, true) || task.running) return;
  queue_.emplace(task.rank, id);
  on_ready_();
}

void Agenda::set_alarm(Id id, std::optional<Duration> delay) {
  tasks_.at(id).alarm = delay ? loop_.after(*delay, [this, id] { wake(id, 0); }) : Pending();
}

std::optional<Agenda::Id> Agenda::start_next() {
  if (queue_.empty()) return std::nullopt;
  const Id id = queue_.extract(queue_.begin()).value().second;
  Task& task = tasks_.at(id);
  task.woken = false;
  task.running = true;
  ++running_;
  return id;
}

bool Agenda::take_wake(Id id) { return std::exchange(tasks_.at(id).woken, false); }

void Agenda::finish(Id id) {
  Task& task = tasks_.at(id);
  task.running = false;
  --running_;
  if (take_wake(id)) wake(id, task.cause);
}

}  // namespace logbook
