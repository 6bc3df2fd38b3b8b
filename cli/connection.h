#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/server.h"
#include "cli/command.h"

namespace logbook::cli {

// Where answers come from: a running logbook, or a data directory.
struct Source {
  std::string data_dir;
  api::ClientOptions server;

  std::vector<Flag> flags();
};

// A data directory is served in this process, so both kinds of source answer by the same code.
class Connection {
 public:
  explicit Connection(const Source& source);

  const api::Client& client() const { return client_; }

 private:
  std::unique_ptr<Log> log_;
  std::unique_ptr<api::Server> server_;
  api::Client client_;
};

}  // namespace logbook::cli
