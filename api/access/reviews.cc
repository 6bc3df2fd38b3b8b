#include "api/access/reviews.h"

#include "base/error.h"

namespace logbook::access {
namespace {

constexpr int kForbidden = 403;

Error unanswered(std::string_view why) {
  return {Error::kUnavailable, "cannot check access with the cluster: {}", why};
}

// The server's own words are left out, since whoever reads this has not been admitted.
Json status_of(const kube::Response& response) {
  if (response.code == kForbidden) {
    throw Error(Error::kDenied,
                "logbook may not create reviews; bind its account to system:auth-delegator");
  }
  if (response.code == 0) throw Error(Error::kUnavailable, "the API server did not answer");
  if (!response.ok()) throw Error(Error::kUnavailable, "the API server said {}", response.code);
  return Json::parse(response.body)["status"];
}

}  // namespace

Json Reviews::ask(const std::string& key, const Resource& resource,
                  const std::function<Json()>& spec) {
  std::unique_lock lock(mutex_);
  if (closed_) throw unanswered("logbook is stopping");
  const auto found = reviews_.find(key);
  const bool usable = found != reviews_.end() && found->second->failure.empty() &&
                      Clock::now() < found->second->expires;
  const std::shared_ptr<Review> review = usable ? found->second : start(key, resource, spec());

  changed_.wait_for(lock, options_.timeout, [&] { return closed_ || review->ended(); });
  if (review->status) return *review->status;
  if (review->ended()) throw unanswered(review->failure);
  throw unanswered(closed_ ? "logbook is stopping" : "no answer came in time");
}

void Reviews::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_all();
  requests_.clear();
}

// Called with mutex_ held, which keeps close() from returning while the loop is in use.
std::shared_ptr<Reviews::Review> Reviews::start(const std::string& key, const Resource& resource,
                                                Json spec) {
  if (in_flight_ >= kMaxInFlight) throw unanswered("too many reviews are under way");
  if (reviews_.size() >= kMaxRemembered) reviews_.clear();
  auto review = std::make_shared<Review>(Review{.expires = Clock::now() + options_.remember});
  reviews_[key] = review;
  ++in_flight_;

  const Json body{{"apiVersion", resource.api_version()},
                  {"kind", bare_kind(resource.kind)},
                  {"spec", std::move(spec)}};
  kube::Request request{.method = kube::Method::kPost,
                        .path = resource.path(),
                        .body = body.dump(),
                        .timeout = options_.timeout};
  loop_.post([self = shared_from_this(), review, request = std::move(request)] {
    self->send(review, request);
  });
  return review;
}

void Reviews::send(const std::shared_ptr<Review>& review, kube::Request request) {
  if (const std::lock_guard lock(mutex_); closed_) return;
  requests_[review.get()] =
      api_.send(std::move(request),
                [this, review](const kube::Response& response) { finish(*review, response); });
}

void Reviews::finish(Review& review, const kube::Response& response) {
  {
    const std::lock_guard lock(mutex_);
    --in_flight_;
    try {
      review.status = status_of(response);
    } catch (const Error& error) {
      review.failure = error.what();
    }
  }
  changed_.notify_all();
  requests_.erase(&review);
}

}  // namespace logbook::access
