#include "store/files.h"

#include <rocksdb/env.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "store/database.h"

namespace logbook::store {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

// `next` gives the file's pieces, and then an empty one.
void write_file(rocksdb::Env* env, const std::string& path,
                const std::function<rocksdb::Slice()>& next) {
  const std::string doing = "write " + path;
  std::unique_ptr<rocksdb::WritableFile> file;
  check(env->NewWritableFile(path, &file, {}), doing);
  for (rocksdb::Slice piece = next(); !piece.empty(); piece = next()) {
    check(file->Append(piece), doing);
  }
  check(file->Sync(), doing);
  check(file->Close(), doing);
}

}  // namespace

std::map<std::string, uint64_t> files_in(rocksdb::Env* env, const std::string& directory) {
  std::vector<std::string> names;
  const rocksdb::Status status = env->GetChildren(directory, &names);
  if (!status.IsNotFound()) check(status, "list " + directory);
  std::map<std::string, uint64_t> files;
  for (const std::string& name : names) {
    uint64_t bytes = 0;
    env->GetFileSize(fmt::format("{}/{}", directory, name), &bytes);  // it may be gone by now
    if (name != "lost+found") files[name] = bytes;
  }
  return files;
}

bool make_directory(rocksdb::Env* env, const std::string& directory) {
  const size_t slash = directory.find_last_of('/');
  if (slash != std::string::npos && slash > 0 && !env->FileExists(directory).ok() &&
      !make_directory(env, directory.substr(0, slash))) {
    return false;
  }
  const rocksdb::Status status = env->CreateDirIfMissing(directory);
  if (status.IsNoSpace()) return false;
  if (!status.ok()) {
    throw Error(Error::kInvalid,
                "cannot make the directory {} ({}); name one that you can write to", directory,
                status.ToString());
  }
  return true;
}

bool remove_directory(rocksdb::Env* env, const std::string& directory) {
  const auto files = files_in(env, directory);
  for (const auto& [name, bytes] : files) env->DeleteFile(fmt::format("{}/{}", directory, name));
  env->DeleteDir(directory);
  return !files.empty();
}

void write_filler(rocksdb::Env* env, const std::string& path, uint64_t bytes) {
  std::string noise(std::min<uint64_t>(bytes, kChunkBytes), '\0');
  std::ranges::generate(noise, [random = std::minstd_rand()]() mutable { return random() >> 8; });
  try {
    write_file(env, path, [&] {
      const size_t size = std::min<uint64_t>(bytes, noise.size());
      bytes -= size;
      return rocksdb::Slice(noise.data(), size);
    });
  } catch (const Error&) {
    env->DeleteFile(path);
    throw;
  }
}

void sync_file(rocksdb::Env* env, const std::string& path) {
  std::unique_ptr<rocksdb::RandomRWFile> file;
  check(env->NewRandomRWFile(path, &file, {}), "sync " + path);
  check(file->Sync(), "sync " + path);
}

void move_unshared(rocksdb::Env* env, const std::string& from, const std::string& to) {
  if (uint64_t links = 0; env->NumFileLinks(from, &links).ok() && links == 1) {
    check(env->RenameFile(from, to), "move " + from);
    return;
  }
  std::unique_ptr<rocksdb::SequentialFile> source;
  check(env->NewSequentialFile(from, &source, {}), "read " + from);
  std::string buffer(kChunkBytes, '\0');
  write_file(env, to, [&] {
    rocksdb::Slice piece;
    check(source->Read(buffer.size(), &piece, buffer.data()), "read " + from);
    return piece;
  });
  check(env->DeleteFile(from), "delete " + from);
}

}  // namespace logbook::store
