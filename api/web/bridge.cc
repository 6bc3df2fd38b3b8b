#include "api/web/bridge.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

namespace logbook::web {
namespace {

namespace pb = google::protobuf;
using Wire = grpc::SerializationTraits<pb::Message>;

// A call holds one of few threads, and a silent one cannot tell that its browser has gone.
constexpr auto kLongestCall = 2min;

struct Failure {
  grpc::StatusCode rpc;
  int http;
  const char* name;
  std::optional<Error::Code> ours;
};

constexpr Failure kFailures[] = {
    {grpc::INVALID_ARGUMENT, 400, "INVALID_ARGUMENT", Error::kInvalid},
    {grpc::FAILED_PRECONDITION, 400, "FAILED_PRECONDITION"},
    {grpc::OUT_OF_RANGE, 400, "OUT_OF_RANGE"},
    {grpc::UNAUTHENTICATED, 401, "UNAUTHENTICATED", Error::kUnauthenticated},
    {grpc::PERMISSION_DENIED, 403, "PERMISSION_DENIED", Error::kDenied},
    {grpc::NOT_FOUND, 404, "NOT_FOUND", Error::kNotFound},
    {grpc::RESOURCE_EXHAUSTED, 429, "RESOURCE_EXHAUSTED"},
    {grpc::DATA_LOSS, 500, "DATA_LOSS", Error::kCorrupt},
    {grpc::UNIMPLEMENTED, 501, "UNIMPLEMENTED"},
    {grpc::UNAVAILABLE, 503, "UNAVAILABLE", Error::kUnavailable},
    {grpc::CANCELLED, 503, "CANCELLED"},
    {grpc::DEADLINE_EXCEEDED, 504, "DEADLINE_EXCEEDED"},
    {grpc::UNKNOWN, 500, "UNKNOWN"},  // last, for whatever is not above
};

template <typename Field, typename Code>
http::Response failure(Field Failure::*field, Code code, std::string_view message) {
  const Failure& found = *std::ranges::find(kFailures, std::end(kFailures) - 1, code, field);
  const Json body{{"error", Json{{"code", found.name}, {"message", printable(message)}}}};
  return {.status = found.http, .type = "application/json", .body = body.dump() + "\n"};
}

std::unique_ptr<pb::Message> new_message(const pb::Descriptor* type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

const pb::MethodDescriptor& find_method(const std::string& path) {
  const size_t slash = path.rfind('/');
  const auto* service =
      pb::DescriptorPool::generated_pool()->FindServiceByName(path.substr(1, slash - 1));
  const auto* method = service ? service->FindMethodByName(path.substr(slash + 1)) : nullptr;
  if (method == nullptr) throw Error(Error::kNotFound, "there is no method {}", path);
  return *method;
}

grpc::ByteBuffer encode(const pb::Descriptor* type, const std::string& json) {
  const auto message = new_message(type);
  const auto parsed = pb::util::JsonStringToMessage(json.empty() ? "{}" : json, message.get());
  if (!parsed.ok()) {
    throw Error(Error::kInvalid, "the body is not a {} in JSON: {}", type->full_name(),
                std::string(parsed.message()));
  }
  const grpc::Slice bytes(message->SerializeAsString());
  return {&bytes, 1};
}

// One RPC, read as its answer is written, so that a slow browser holds back only its own call.
class Call {
 public:
  Call(const std::shared_ptr<grpc::Channel>& channel, const http::Request& request,
       const std::string& token, const std::atomic<bool>& stopping)
      : method_(find_method(request.path)), stopping_(stopping) {
    const grpc::ByteBuffer body = encode(method_.input_type(), request.body);
    if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
    context_.set_deadline(std::chrono::system_clock::now() + kLongestCall);
    rpc_ = grpc::GenericStub(channel).PrepareCall(&context_, request.path, &queue_);
    rpc_->StartCall(this);
    if (!await()) return;
    rpc_->WriteLast(body, {}, this);
    await();
  }

  ~Call() {
    if (status_) return;
    context_.TryCancel();
    finish();
  }

  bool streams() const { return method_.server_streaming(); }

  // The next message as a line of JSON, or nothing once the call has ended.
  std::optional<std::string> read() {
    if (status_) return std::nullopt;
    grpc::ByteBuffer bytes;
    rpc_->Read(&bytes, this);
    if (!await()) {
      finish();
      return std::nullopt;
    }
    const auto message = new_message(method_.output_type());
    std::string line;
    if (Wire::Deserialize(&bytes, message.get()).ok() &&
        pb::util::MessageToJsonString(*message, &line).ok()) {
      return line + "\n";
    }
    context_.TryCancel();
    finish();
    status_ = grpc::Status(grpc::UNKNOWN, "the answer has no JSON form; use the logbook command");
    return std::nullopt;
  }

  // Once the call has ended badly, how; but only the first time that it is asked.
  std::optional<http::Response> take_failure() {
    if (!status_ || status_->ok()) return std::nullopt;
    const grpc::Status status = std::exchange(*status_, grpc::Status::OK);
    return failure(&Failure::rpc, status.error_code(), status.error_message());
  }

 private:
  // Whether the one operation that is under way succeeded.
  bool await() {
    void* tag = nullptr;
    bool ok = false;
    do {
      if (stopping_) context_.TryCancel();
    } while (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + 200ms) ==
             grpc::CompletionQueue::TIMEOUT);
    return ok;
  }

  void finish() {
    rpc_->Finish(&status_.emplace(), this);
    await();
  }

  const pb::MethodDescriptor& method_;
  const std::atomic<bool>& stopping_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> rpc_;
  std::optional<grpc::Status> status_;
};

}  // namespace

http::Response Bridge::call(const http::Request& request, const std::string& token) const {
  auto call = std::make_shared<Call>(channel_, request, token, stopping_);
  std::optional<std::string> first = call->read();
  if (!call->streams()) call->read();
  if (auto failed = call->take_failure()) return std::move(*failed);
  if (!call->streams()) return {.type = "application/json", .body = first.value_or("")};

  return {.type = "application/x-ndjson",
          .stream = [call, first = std::move(first)]() mutable -> std::optional<std::string> {
            if (first) return std::exchange(first, std::nullopt);
            if (auto line = call->read()) return line;
            if (auto failed = call->take_failure()) return std::move(failed->body);
            return std::nullopt;
          }};
}

http::Response failure(const Error& error) {
  return failure(&Failure::ours, error.code(), error.what());
}

}  // namespace logbook::web
