#include "reconcile/engine.h"

#include <algorithm>

#include "base/logging.h"
#include "base/metrics.h"
#include "reconcile/task.h"

namespace logbook {
namespace {

// After this many turns the loop gets to read its sockets.
constexpr int kTurnsInABatch = 32;
constexpr int kMaxOwnerDepth = 8;

}  // namespace

class Engine::Impl {
 public:
  Impl(Loop& loop, kube::Api& api, Journal& journal, Controller controller,
       registry::Resolver resolver, EngineOptions options)
      : loop_(loop),
        journal_(journal),
        options_(std::move(options)),
        resolver_(std::move(resolver)),
        planner_(std::move(controller)),
        agenda_(loop, [this] { schedule(); }),
        reads_(api, journal, planner_.projection()),
        writes_(api, journal, planner_.projection(), reads_),
        events_(loop, api, [this] { return !options_.dry_run && options_.may_act(); }),
        patience_(loop, [this](Agenda::Id id) { agenda_.wake(id, 0); }),
        shop_{loop,
              journal,
              options_,
              resolver_,
              planner_,
              agenda_,
              reads_,
              writes_,
              events_,
              patience_,
              [this] { refresh_settings(); },
              [this](Agenda::Id id) { end_turn(id); }} {
    adopt(configure(journal.last() > 0 ? load() : Json()));
    for (size_t index = 0; index < planner_.reconcilers().size(); ++index) {
      for (const ObjectKey& key : planner_.projection().all(planner_.reconcilers()[index].kind)) {
        ensure_task(index, key, 0);
      }
    }
    subscription_ = journal.subscribe([this](const Record& record) { fold(record); });
  }

  void schedule() {
    if (!batch_) batch_ = loop_.after(0s, [this] { run_batch(); });
  }

  bool at_rest() const {
    return agenda_.queued() + agenda_.running() == 0 && !settings_stale_ && patience_.empty() &&
           events_.idle() &&
           std::ranges::none_of(tasks_, [](const auto& task) { return task.second.unsettled(); });
  }

 private:
  void fold(const Record& record) {
    const std::vector<Topic> topics = planner_.apply(record);
    if (topics.empty()) return;
    agenda_.publish(topics, record.seq);
    if (std::ranges::find_first_of(topics, settings_topics_) != topics.end()) {
      settings_stale_ = true;
      schedule();
    }
    const ObjectKey& key = record.as<Observation>()->key;
    for (size_t index = 0; index < planner_.reconcilers().size(); ++index) {
      if (planner_.reconcilers()[index].kind == key.kind) ensure_task(index, key, record.seq);
    }
  }

  void ensure_task(size_t reconciler, const ObjectKey& subject, Seq cause) {
    const auto [named, is_new] = ids_.try_emplace({reconciler, subject});
    if (is_new) {
      named->second = agenda_.add(rank(subject));
      tasks_.try_emplace(named->second, shop_, named->second, reconciler, subject);
    }
    agenda_.wake(named->second, cause);
  }

  // A tree of objects ranks by the age of its root, so that in a burst the first trees are finished
  // before the last are begun.
  Seq rank(ObjectKey key) const {
    Seq born = 0;
    for (int depth = 0; depth < kMaxOwnerDepth; ++depth) {
      const std::optional<Object> object = planner_.peek(key);
      if (!object) break;
      born = planner_.projection().entry(key)->born;
      if (!object->controller_key()) break;
      key = *object->controller_key();
    }
    return born;
  }

  void run_batch() {
    batch_.reset();
    refresh_settings();
    for (int turns = 0; options_.may_act() && agenda_.running() < options_.max_busy; ++turns) {
      if (turns == kTurnsInABatch) {
        schedule();
        break;
      }
      report_settings();
      const std::optional<Agenda::Id> id = agenda_.start_next();
      if (!id) break;
      tasks_.at(*id).take_turn();
    }
    queue_depth_.Set(static_cast<double>(agenda_.queued()));
  }

  void end_turn(Agenda::Id id) {
    const Task& task = tasks_.at(id);
    const Projection::Entry* subject = planner_.projection().entry(task.subject());
    if (subject != nullptr && !subject->deleted) {
      agenda_.finish(id);
    } else {
      ids_.erase({task.reconciler(), task.subject()});
      patience_.forget(id);
      agenda_.remove(id);
      tasks_.erase(id);
    }
    if (agenda_.queued() > 0) schedule();
  }

  // Takes in the log's state, and returns its last good settings.
  Json load() {
    const std::unique_ptr<Reader> log = journal_.log().read();
    planner_.load(*log, journal_.last());
    const std::optional<Record> record = log->settings_at(journal_.last());
    const Settings* last = record ? record->as<Settings>() : nullptr;
    return last != nullptr && last->controller == planner_.controller().name ? last->effective
                                                                             : Json();
  }

  Json configure(const Json& previous) {
    View view(planner_.projection());
    Configured configured = planner_.controller().configure(view, previous);
    settings_topics_ = view.topics();
    settings_warnings_ = std::move(configured.warnings);
    return std::move(configured.effective);
  }

  void refresh_settings() {
    if (!std::exchange(settings_stale_, false)) return;
    Json effective = configure(planner_.settings());
    if (effective != planner_.settings()) adopt(std::move(effective));
  }

  void adopt(Json effective) {
    const Controller& controller = planner_.controller();
    const Json flags =
        merge_patch(options_.flags, controller.flags.is_null() ? Json::object() : controller.flags);
    const Seq record = journal_.append(Settings{options_.build, controller.name, flags, effective});
    planner_.adopt(std::move(effective));
    for (const auto& [id, task] : tasks_) agenda_.wake(id, record);
  }

  // Only once the engine may act: until then, settings that seem absent may be on their way.
  void report_settings() {
    if (settings_warnings_ == reported_warnings_) return;
    for (const Warning& warning : settings_warnings_) {
      if (std::ranges::count(reported_warnings_, warning) > 0) continue;
      if (const auto about = planner_.peek(warning.about)) {
        events_.warn(*about, warning.reason, warning.message);
      } else {
        logging::warn("{}: {}: {}", warning.about.text(), warning.reason, warning.message);
      }
    }
    reported_warnings_ = settings_warnings_;
  }

  Loop& loop_;
  Journal& journal_;
  EngineOptions options_;
  registry::Resolver resolver_;
  Planner planner_;
  Agenda agenda_;
  LiveReads reads_;
  Writes writes_;
  Events events_;
  Patience patience_;
  Workshop shop_;

  std::map<std::pair<size_t, ObjectKey>, Agenda::Id> ids_;
  std::map<Agenda::Id, Task> tasks_;

  bool settings_stale_ = false;
  std::vector<Topic> settings_topics_;
  std::vector<Warning> settings_warnings_;
  std::vector<Warning> reported_warnings_;

  std::optional<Pending> batch_;
  Pending subscription_;
  prometheus::Gauge& queue_depth_ =
      metrics::gauge("logbook_queue_depth", "Subjects that wait for a reconciler's pass.");
};

Engine::Engine(Loop& loop, kube::Api& api, Journal& journal, Controller controller,
               registry::Resolver resolver, EngineOptions options)
    : impl_(std::make_unique<Impl>(loop, api, journal, std::move(controller), std::move(resolver),
                                   std::move(options))) {}

Engine::~Engine() = default;

void Engine::resume() { impl_->schedule(); }

bool Engine::at_rest() const { return impl_->at_rest(); }

}  // namespace logbook
