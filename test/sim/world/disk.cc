#include "test/sim/world/disk.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>

#include "test/store/memory_env.h"

namespace logbook::sim {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

IOStatus killed() { return IOStatus::IOError("the process has been killed"); }

}  // namespace

class FreezingFileSystem : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  const char* Name() const override { return "FreezingFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = frozen ? killed() : target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), frozen);
    return status;
  }

  std::atomic<bool> frozen = false;

 private:
  class File : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(std::unique_ptr<FSWritableFile> file, const std::atomic<bool>& frozen)
        : FSWritableFileOwnerWrapper(std::move(file)), frozen_(frozen) {}

    using FSWritableFileOwnerWrapper::Append;
    IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                    IODebugContext* debug) override {
      return frozen_ ? killed() : target()->Append(data, options, debug);
    }

   private:
    const std::atomic<bool>& frozen_;
  };
};

struct Disk::Impl {
  std::shared_ptr<rocksdb::Env> memory = memory_env();
  std::shared_ptr<FreezingFileSystem> files =
      std::make_shared<FreezingFileSystem>(memory->GetFileSystem());
  std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(files);
};

Disk::Disk() : impl_(std::make_unique<Impl>()) {}

Disk::~Disk() = default;

rocksdb::Env* Disk::env() const { return impl_->env.get(); }

void Disk::freeze(bool frozen) { impl_->files->frozen = frozen; }

}  // namespace logbook::sim
