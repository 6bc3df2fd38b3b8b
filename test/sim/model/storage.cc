#include "test/sim/model/storage.h"

namespace logbook::sim {

const Object* Storage::get(const ObjectKey& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? nullptr : &found->second;
}

std::vector<Object> Storage::list(std::string_view kind, std::string_view ns) const {
  std::vector<Object> found;
  for (auto it = objects_.lower_bound({std::string(kind)});
       it != objects_.end() && in_scope(it->first, kind, {}); ++it) {
    if (in_scope(it->first, kind, ns)) found.push_back(it->second);
  }
  return found;
}

std::vector<Object> Storage::list_at(Version moment, std::string_view kind,
                                     std::string_view ns) const {
  std::map<ObjectKey, std::optional<Object>> then;
  for (const Object& object : list(kind, ns)) then[object.key()] = object;
  for (Version undone = version(); undone > moment; --undone) {
    const Change& later = change(undone);
    if (in_scope(later.key, kind, ns)) then[later.key] = later.before;
  }
  std::vector<Object> found;
  for (const auto& [key, object] : then) {
    if (object) found.push_back(*object);
  }
  return found;
}

std::optional<Object> Storage::get_at(Version moment, const ObjectKey& key) const {
  for (Version next = moment + 1; next <= version(); ++next) {
    if (change(next).key == key) return change(next).before;
  }
  const Object* unchanged = get(key);
  return unchanged != nullptr ? std::optional(*unchanged) : std::nullopt;
}

Json Storage::put(const ObjectKey& key, Json object, std::string_view manager) {
  Change made{.version = version() + 1, .key = key, .manager = std::string(manager)};
  if (auto old = objects_.extract(key)) made.before = std::move(old.mapped());
  if (!object.is_null()) {
    object.edit("metadata").set("resourceVersion", std::to_string(made.version));
    made.after = objects_.emplace(key, object).first->second;
  }
  history_.push_back(std::move(made));
  for (const auto& [id, callback] : observers_) callback(history_.back());
  return object;
}

Pending Storage::observe(std::function<void(const Change&)> callback) {
  observers_.emplace(++observed_, std::move(callback));
  return Pending([this, id = observed_] { observers_.erase(id); });
}

}  // namespace logbook::sim
