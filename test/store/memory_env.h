#pragma once

// Disks for tests, from the library logbook_test_disk.

#include <memory>

namespace rocksdb {
class Env;
}

namespace logbook {

// Files in memory, for Log::open. They last as long as the Env, which must outlive its Logs.
std::shared_ptr<rocksdb::Env> memory_env();

}  // namespace logbook
