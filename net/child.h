#pragma once

#include <uv.h>

#include "net/event_loop.h"

namespace logbook::net {

// EventLoop::spawn, on that loop's `uv`.
Pending start_child(Loop& loop, uv_loop_t* uv, const Command& command,
                    std::function<void(Exit)> done);

}  // namespace logbook::net
