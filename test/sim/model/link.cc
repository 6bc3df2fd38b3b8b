#include "test/sim/model/link.h"

#include <algorithm>
#include <vector>

#include "test/sim/model/protocol.h"

namespace logbook::sim {
namespace {

constexpr Duration kBookmarkInterval = 60s;
constexpr Duration kLastBookmarkLead = 2s;  // before a watch's time is up

kube::Response timed_out() { return {0, "timed out"}; }

}  // namespace

// Each step runs from a timer that the stream owns, so close() is all that it takes to cancel.
class Link::Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Link& link, kube::Request request, kube::StreamHandlers handlers)
      : link_(link), request_(std::move(request)), handlers_(std::move(handlers)) {}

  void start() {
    Fate fate = link_.fate(request_);
    if (target_of(request_.path).key.kind.empty()) fate.answer = serve(link_.server_, request_, {});
    expect_traffic();
    end_ = after(fate.round_trip(),
                 [this, answer = fate.answer] { answer ? finish(*answer) : open(); });
  }

  bool follows(const std::string& kind) const { return watch_ && watch_->kind() == kind; }

  void wake() {
    if (std::exchange(delivery_due_, true)) return;
    delivery_ = after(link_.lag(), [this, moment = storage().version()] { deliver(moment); });
  }

  void end_after(Duration delay, kube::Response response) {
    end_ = after(delay, [this, response = std::move(response)] { finish(response); });
  }

  void close() {
    watch_.reset();
    for (Pending* work : {&changes_, &delivery_, &bookmark_, &last_bookmark_, &silence_, &end_})
      *work = {};
  }

 private:
  Storage& storage() { return link_.server_.storage(); }
  bool held() const { return link_.held_.contains(watch_->kind()); }

  // A handler may drop the stream, which must then last until the step is over.
  Pending after(Duration delay, std::function<void()> step) {
    return link_.loop_.after(delay, [this, step = std::move(step)] {
      const auto alive = shared_from_this();
      step();
    });
  }

  void expect_traffic() {
    silence_ = after(request_.timeout, [this] { finish(timed_out()); });
  }

  void open() {
    watch_.emplace(storage(), request_);
    changes_ = storage().observe([this](const Change& change) {
      if (watch_->concerns(change.key)) wake();
    });
    if (const int seconds = std::stoi("0" + parameter(request_, "timeoutSeconds")); seconds > 0) {
      const Duration term = std::chrono::seconds(seconds);
      end_after(term, {200});
      last_bookmark_ = after(term - kLastBookmarkLead, [this] { send_bookmark(); });
    }
    bookmark_ = after(kBookmarkInterval, [this] { send_bookmark(); });
    wake();
    if (handlers_.opened) handlers_.opened();
  }

  void deliver(Version moment) {
    delivery_due_ = false;
    if (held()) return;
    const std::vector<std::string> lines = watch_->take(moment);
    if (watch_->expired()) {
      end_after({}, {200});
    } else if (moment < storage().version()) {
      wake();
    }
    emit(lines);
  }

  void send_bookmark() {
    bookmark_ = after(kBookmarkInterval, [this] { send_bookmark(); });
    if (held()) return;
    if (!delivery_due_) watch_->take(storage().version());  // only other kinds have changed
    if (const auto line = watch_->bookmark()) emit({*line});
  }

  void emit(const std::vector<std::string>& lines) {
    if (lines.empty()) return;
    expect_traffic();
    handlers_.lines(std::vector<std::string_view>(lines.begin(), lines.end()));
  }

  void finish(const kube::Response& response) {
    close();
    handlers_.ended(response);
  }

  Link& link_;
  kube::Request request_;
  kube::StreamHandlers handlers_;
  std::optional<Watch> watch_;  // while it is open
  bool delivery_due_ = false;
  Pending changes_, delivery_, bookmark_, last_bookmark_, silence_, end_;
};

Link::Link(Loop& loop, Server& server, std::string user_agent)
    : loop_(loop), server_(server), user_agent_(std::move(user_agent)) {}

Link::~Link() = default;

Pending Link::send(kube::Request request, std::function<void(kube::Response)> done) {
  const Fate chosen = fate(request);
  const bool too_slow = chosen.round_trip() > request.timeout;
  const Duration wait = std::min(chosen.round_trip(), request.timeout);
  const auto response = std::make_shared<kube::Response>();
  if (chosen.arrives) {
    loop_.later(chosen.there, [this, request = std::move(request), response] {
      *response = serve(server_, request, user_agent_);
      if (served) served(request, *response);
    });
  }
  return loop_.after(wait, [=, done = std::move(done)] {
    done(too_slow ? timed_out() : chosen.answer.value_or(std::move(*response)));
  });
}

Pending Link::stream(kube::Request request, kube::StreamHandlers handlers) {
  const auto stream = std::make_shared<Stream>(*this, std::move(request), std::move(handlers));
  streams_.emplace(++opened_, stream);
  stream->start();
  return Pending([this, id = opened_] { streams_.extract(id).mapped()->close(); });
}

void Link::hold(const std::string& kind) { held_.insert(kind); }

void Link::release(const std::string& kind) {
  held_.erase(kind);
  for (const auto& [id, stream] : streams_) {
    if (stream->follows(kind)) stream->wake();
  }
}

void Link::cut(const std::string& kind) {
  for (const auto& [id, stream] : streams_) {
    if (stream->follows(kind)) stream->end_after({}, {0, "connection reset"});
  }
}

}  // namespace logbook::sim
