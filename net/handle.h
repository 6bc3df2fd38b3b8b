#pragma once

// What the users of libuv share.

#include <uv.h>

#include <exception>
#include <functional>
#include <memory>

#include "base/error.h"
#include "base/loop.h"

namespace logbook::net {

inline void check(int status, const char* doing) {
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

}  // namespace logbook::net
