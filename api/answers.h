#pragma once

// One function for each RPC, with no gRPC in it: from a request to the messages of its answer.
// Each throws Error.

#include <logbook/v1/logbook.pb.h>

#include <functional>

#include "api/clearance.h"
#include "api/server.h"

namespace logbook::api {

struct Call {
  const Log& log;
  const ServerOptions& options;
  // Asks the gate again, and takes a new snapshot.
  std::function<Clearance(const std::string& asked_name)> clear;
  std::function<bool()> cancelled;
};

// Blocks while the caller is slow. Returns false once the caller has gone.
template <typename Response>
using Send = std::function<bool(const Response&)>;

void answer(const Call&, const v1::HistoryRequest&, const Send<v1::HistoryResponse>&);
void answer(const Call&, const v1::GetRequest&, const Send<v1::GetResponse>&);
void answer(const Call&, const v1::DiffRequest&, const Send<v1::DiffResponse>&);
void answer(const Call&, const v1::TimelineRequest&, const Send<v1::TimelineResponse>&);
void answer(const Call&, const v1::FindingsRequest&, const Send<v1::FindingsResponse>&);
void answer(const Call&, const v1::ReplayRequest&, const Send<v1::ReplayResponse>&);
void answer(const Call&, const v1::ShadowRequest&, const Send<v1::ShadowResponse>&);
void answer(const Call&, const v1::ExportRequest&, const Send<v1::ExportResponse>&);
void answer(const Call&, const v1::BackupRequest&, const Send<v1::BackupResponse>&);

void answer(const Call&, const v1::BlameRequest&, v1::BlameResponse&);
void answer(const Call&, const v1::WhyRequest&, v1::WhyResponse&);
void answer(const Call&, const v1::SearchRequest&, v1::SearchResponse&);
void answer(const Call&, const v1::StatusRequest&, v1::StatusResponse&);

}  // namespace logbook::api
