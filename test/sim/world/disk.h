#pragma once

#include <memory>

namespace rocksdb {
class Env;
}

namespace logbook::sim {

// Files in memory. They must outlive each Log that is opened on them.
class Disk {
 public:
  Disk();
  ~Disk();

  rocksdb::Env* env() const;
  // While frozen it takes no write, so a Log that closes leaves what kill -9 would have left.
  void freeze(bool frozen);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace logbook::sim
