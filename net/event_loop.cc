#include "net/event_loop.h"

#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include <array>
#include <csignal>
#include <ctime>
#include <exception>
#include <map>
#include <mutex>

#include "base/error.h"

namespace logbook::net {
namespace {

constexpr size_t kMaxChildOutputBytes = 1 << 20;

void check(int status, const char* doing) {
  if (status < 0) throw Error(Error::kUnavailable, "cannot {}: {}", doing, uv_strerror(status));
}

// An exception must not cross libuv's frames, so it waits in the loop's `data` until they are gone.
template <typename Work>
void guarded(uv_loop_t* loop, const Work& work) {
  auto& thrown = *static_cast<std::exception_ptr*>(loop->data);
  if (thrown) return;
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
}

// A libuv handle and its callback. libuv frees it on a later turn than the one that closes it,
// which is what lets a callback drop its own Pending.
template <typename Uv, typename... Args>
struct Handle {
  explicit Handle(std::function<void(Args...)> to_call) : callback(std::move(to_call)) {
    uv.data = this;
  }

  static void call(Uv* uv, Args... args) {
    guarded(uv->loop, [&] { static_cast<Handle*>(uv->data)->callback(args...); });
  }

  // Takes over a handle that libuv has initialised.
  static Pending closer(std::unique_ptr<Handle> handle) {
    return Pending([uv = reinterpret_cast<uv_handle_t*>(&handle.release()->uv)] {
      uv_close(uv, [](uv_handle_t* closed) { delete static_cast<Handle*>(closed->data); });
    });
  }

  Uv uv{};
  std::function<void(Args...)> callback;
};

// A null-terminated array of pointers into `strings`.
std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& added) {
  std::map<std::string_view, std::string_view> by_name;
  const auto set = [&](std::string_view entry) {
    by_name[entry.substr(0, entry.find('='))] = entry;
  };
  for (char** entry = environ; *entry != nullptr; ++entry) set(*entry);
  for (const std::string& entry : added) set(entry);
  std::vector<std::string> entries;
  for (const auto& [name, entry] : by_name) entries.emplace_back(entry);
  return entries;
}

// It has ended once it has exited and its output is closed.
class Child {
 public:
  Child(Loop& loop, uv_loop_t* uv, Command command, std::function<void(Exit)> done)
      : loop_(loop), done_(std::move(done)) {
    auto pipe = std::make_unique<Pipe>(
        [this](ssize_t size, const uv_buf_t* buffer) { read(size, buffer->base); });
    check(uv_pipe_init(uv, &pipe->uv, 0), "make a pipe");
    output_ = reinterpret_cast<uv_stream_t*>(&pipe->uv);
    pipe_ = Pipe::closer(std::move(pipe));

    if (const int status = start(uv, command); status < 0) {
      finish(uv_strerror(status));
      return;
    }
    uv_read_start(output_, lend_buffer,
                  [](uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
                    Pipe::call(reinterpret_cast<uv_pipe_t*>(stream), size, buffer);
                  });
  }

  ~Child() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  using Pipe = Handle<uv_pipe_t, ssize_t, const uv_buf_t*>;
  using Process = Handle<uv_process_t, int64_t, int>;

  static void lend_buffer(uv_handle_t*, size_t, uv_buf_t* lent) {
    thread_local std::array<char, 4096> buffer;
    *lent = uv_buf_init(buffer.data(), buffer.size());
  }

  int start(uv_loop_t* uv, Command& command) {
    std::vector<std::string> environment = environment_with(command.env);
    std::vector<char*> env = c_strings(environment);
    std::vector<char*> argv = c_strings(command.argv);
    std::array<uv_stdio_container_t, 3> stdio{{
        {UV_IGNORE, {}},
        {static_cast<uv_stdio_flags>(UV_CREATE_PIPE | UV_WRITABLE_PIPE), {.stream = output_}},
        {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
    }};
    const uv_process_options_t options{.exit_cb = Process::call,
                                       .file = argv.front(),
                                       .args = argv.data(),
                                       .env = env.data(),
                                       .stdio_count = stdio.size(),
                                       .stdio = stdio.data()};
    auto process =
        std::make_unique<Process>([this](int64_t code, int signal) { exited(code, signal); });
    const int status = uv_spawn(uv, &process->uv, &options);
    if (status == 0) pid_ = process->uv.pid;
    process_ = Process::closer(std::move(process));
    return status;
  }

  void read(ssize_t size, const char* bytes) {
    if (size < 0) {
      pipe_ = {};
      output_ = nullptr;
      if (pid_ == 0) finish("");
    } else if (exit_.output.append(bytes, size).size() > kMaxChildOutputBytes) {
      finish(fmt::format("printed more than {} bytes", kMaxChildOutputBytes));
    }
  }

  void exited(int64_t code, int signal) {
    pid_ = 0;
    if (signal != 0) return finish(fmt::format("killed by signal {}", signal));
    if (code != 0) return finish(fmt::format("exit status {}", code));
    if (output_ == nullptr) finish("");
  }

  void finish(std::string failure) {
    if (!done_) return;
    pipe_ = {};
    exit_.failure = std::move(failure);
    telling_ = loop_.after(
        {}, [done = std::exchange(done_, nullptr), exit = std::move(exit_)] { done(exit); });
  }

  Loop& loop_;
  std::function<void(Exit)> done_;
  Exit exit_;
  pid_t pid_ = 0;                  // 0 unless it is running
  uv_stream_t* output_ = nullptr;  // null once it has been read to its end
  Pending pipe_;
  Pending process_;
  Pending telling_;
};

}  // namespace

// Timers are kept here rather than in libuv, whose clock stops during a suspend, and which lets a
// chain of zero delays starve the sockets.
struct EventLoop::Impl {
  using TimerKey = std::pair<Duration, uint64_t>;  // when it is due, and its serial number

  void run_posted() {
    std::vector<std::function<void()>> batch;
    {
      const std::lock_guard lock(mutex);
      batch.swap(posted);
    }
    for (const auto& callback : batch) callback();
  }

  void poll(Duration now) {
    uv_run_mode mode = UV_RUN_ONCE;
    if (timers.empty()) {
      uv_timer_stop(&alarm);
    } else if (const Duration wait = timers.begin()->first.first - now; wait > Duration::zero()) {
      uv_update_time(&uv);
      uv_timer_start(
          &alarm, [](uv_timer_t* timer) { uv_stop(timer->loop); },
          std::chrono::ceil<std::chrono::milliseconds>(wait).count(), 0);
    } else {
      mode = UV_RUN_NOWAIT;
    }
    uv_run(&uv, mode);
    if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
  }

  void run_timers(Duration now) {
    const TimerKey first_new{now, serial};
    while (!timers.empty() && timers.begin()->first < first_new) {
      timers.extract(timers.begin()).mapped()();
    }
  }

  uv_loop_t uv{};
  uv_timer_t alarm{};
  uv_async_t bell{};
  std::exception_ptr thrown;
  bool stopped = false;
  std::map<TimerKey, std::function<void()>> timers;
  uint64_t serial = 0;

  std::mutex mutex;
  std::vector<std::function<void()>> posted;  // guarded by mutex
};

EventLoop::EventLoop() : impl_(std::make_unique<Impl>()) {
  std::signal(SIGPIPE, SIG_IGN);
  check(uv_loop_init(&impl_->uv), "start the event loop");
  impl_->uv.data = &impl_->thrown;
  uv_timer_init(&impl_->uv, &impl_->alarm);
  impl_->bell.data = impl_.get();
  const auto rung = [](uv_async_t* bell) {
    guarded(bell->loop, [&] { static_cast<Impl*>(bell->data)->run_posted(); });
  };
  check(uv_async_init(&impl_->uv, &impl_->bell, rung), "start the event loop");
}

EventLoop::~EventLoop() {
  // A callback may own a Pending, which reaches back into the loop as it goes.
  std::exchange(impl_->posted, {}).clear();
  std::exchange(impl_->timers, {}).clear();
  uv_close(reinterpret_cast<uv_handle_t*>(&impl_->alarm), nullptr);
  uv_close(reinterpret_cast<uv_handle_t*>(&impl_->bell), nullptr);
  uv_run(&impl_->uv, UV_RUN_NOWAIT);
  uv_loop_close(&impl_->uv);
}

Time EventLoop::now() const { return wall_time(); }

Duration EventLoop::uptime() const {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

Pending EventLoop::after(Duration delay, std::function<void()> callback) {
  const Impl::TimerKey key{uptime() + std::max(delay, Duration::zero()), impl_->serial++};
  impl_->timers.emplace(key, std::move(callback));
  // The callback is destroyed only once it is out of the map, since it may own other timers.
  return Pending([timers = &impl_->timers, key] { timers->extract(key); });
}

void EventLoop::post(std::function<void()> callback) {
  const std::lock_guard lock(impl_->mutex);
  impl_->posted.push_back(std::move(callback));
  uv_async_send(&impl_->bell);
}

void EventLoop::run() {
  run_until([this] { return std::exchange(impl_->stopped, false); });
}

void EventLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    impl_->poll(uptime());
    impl_->run_timers(uptime());
  }
}

void EventLoop::stop() { impl_->stopped = true; }

Pending EventLoop::on_signal(int signal, std::function<void()> callback) {
  using Signal = Handle<uv_signal_t, int>;
  auto handle = std::make_unique<Signal>([callback = std::move(callback)](int) { callback(); });
  uv_signal_t* uv = &handle->uv;
  check(uv_signal_init(&impl_->uv, uv), "handle a signal");
  Pending pending = Signal::closer(std::move(handle));
  check(uv_signal_start(uv, Signal::call, signal), "handle a signal");
  return pending;
}

Pending EventLoop::on_socket(int socket, Ready wanted, std::function<void(Ready)> callback) {
  using Poll = Handle<uv_poll_t, int, int>;
  auto handle = std::make_unique<Poll>([callback = std::move(callback)](int status, int events) {
    callback({.read = status < 0 || (events & UV_READABLE) != 0,
              .write = status < 0 || (events & UV_WRITABLE) != 0});
  });
  uv_poll_t* uv = &handle->uv;
  check(uv_poll_init_socket(&impl_->uv, uv, socket), "wait on a socket");
  Pending pending = Poll::closer(std::move(handle));
  const int events = (wanted.read ? UV_READABLE : 0) | (wanted.write ? UV_WRITABLE : 0);
  check(uv_poll_start(uv, events, Poll::call), "wait on a socket");
  return pending;
}

Pending EventLoop::spawn(const Command& command, std::function<void(Exit)> done) {
  auto child = std::make_shared<Child>(*this, &impl_->uv, command, std::move(done));
  return Pending([child]() mutable { child.reset(); });
}

}  // namespace logbook::net
