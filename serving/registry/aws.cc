// Amazon ECR. Keys are looked for in the order of AWS's own SDKs: in the environment, from an IAM
// role for the service account, from EKS Pod Identity, and from the node's role. They sign a
// request for the registry's password.

#include <absl/strings/match.h>
#include <re2/re2.h>

#include <optional>

#include "base/error.h"
#include "base/resource.h"
#include "kube/api.h"
#include "kube/credential_files.h"
#include "net/sts.h"
#include "serving/registry/docker_config.h"
#include "serving/registry/requests.h"
#include "serving/registry/sign_in.h"

namespace logbook::registry {
namespace {

struct EcrHost {
  std::string fips;
  std::string region;
  std::string domain;
};

std::optional<EcrHost> ecr_host(const std::string& host) {
  static const RE2 names(
      R"(\d{12}\.dkr\.ecr(-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\.(amazonaws\.com(?:\.cn)?))");
  EcrHost ecr;
  if (!RE2::FullMatch(host, names, &ecr.fips, &ecr.region, &ecr.domain)) return std::nullopt;
  return ecr;
}

std::string endpoint(const Environment& environment, const std::string& service,
                     const std::string& host) {
  return joined(environment.get("AWS_ENDPOINT_URL_" + service,
                                environment.get("AWS_ENDPOINT_URL", "https://" + host)),
                "");
}

void ask_ecr(SignIn& sign_in, const net::AwsKeys& keys) {
  const EcrHost ecr = ecr_host(sign_in.registry.host).value();
  net::HttpRequest request{
      "POST",
      endpoint(sign_in.environment, "ECR",
               fmt::format("{}.{}.{}", ecr.fips.empty() ? "api.ecr" : "ecr-fips", ecr.region,
                           ecr.domain)),
      {"Content-Type: application/x-amz-json-1.1",
       "X-Amz-Target: AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken"},
      "{}"};
  request.aws = net::AwsSigning{keys, ecr.region, "ecr"};
  sign_in.ask("the API of Amazon ECR", std::move(request), [&sign_in](const std::string& body) {
    sign_in.succeed(from_base64(
        token_in(kube::parse_or_null(body)["authorizationData"].at(0), "authorizationToken")));
  });
}

net::AwsKeys keys_in(const Json& answer, std::string_view session_member) {
  return {token_in(answer, "AccessKeyId"), token_in(answer, "SecretAccessKey"),
          token_in(answer, session_member)};
}

void assume_role(SignIn& sign_in, const std::string& token_file) {
  const Environment& environment = sign_in.environment;
  const EcrHost ecr = ecr_host(sign_in.registry.host).value();
  const std::string host =
      fmt::format("sts.{}.{}", environment.get("AWS_REGION", ecr.region), ecr.domain);
  net::HttpRequest request = net::assume_role_request(
      endpoint(environment, "STS", host), environment.get("AWS_ROLE_ARN"),
      environment.get("AWS_ROLE_SESSION_NAME"), kube::read_token_file(token_file));
  request.headers.emplace_back("Accept: application/json");
  sign_in.ask("AWS STS", std::move(request), [&sign_in](const std::string& body) {
    const Json result = kube::parse_or_null(
        body)["AssumeRoleWithWebIdentityResponse"]["AssumeRoleWithWebIdentityResult"];
    ask_ecr(sign_in, keys_in(result["Credentials"], "SessionToken"));
  });
}

// The pod's agent and the node's metadata service answer alike.
void ask_node_for_keys(SignIn& sign_in, const std::string& service, net::HttpRequest request) {
  sign_in.ask_node(service, std::move(request), [&sign_in](const std::string& body) {
    ask_ecr(sign_in, keys_in(kube::parse_or_null(body), "Token"));
  });
}

void ask_pod_identity_agent(SignIn& sign_in, const std::string& url) {
  net::HttpRequest request{.url = url};
  if (const std::string path = sign_in.environment.get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
      !path.empty()) {
    request.headers.push_back("Authorization: " + kube::read_token_file(path));
  }
  ask_node_for_keys(sign_in, "the EKS Pod Identity agent", std::move(request));
}

// Version 2 of the instance metadata service: a session, the name of the role, and its keys.
void ask_for_node_role(SignIn& sign_in) {
  static const std::string service = "the EC2 instance metadata service";
  if (absl::EqualsIgnoreCase(sign_in.environment.get("AWS_EC2_METADATA_DISABLED"), "true"))
    throw Error(Error::kInvalid, "the pod has no AWS role, and AWS_EC2_METADATA_DISABLED is set");
  const std::string base =
      sign_in.environment.get("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://169.254.169.254");
  const auto in_session = [&sign_in, base](const std::string& session) {
    const net::HttpRequest roles{
        .url = joined(base, "latest/meta-data/iam/security-credentials/"),
        .headers = {"X-aws-ec2-metadata-token: " + kube::header_value(session, "its session")}};
    sign_in.ask_node(service, roles, [&sign_in, roles](const std::string& names) {
      ask_node_for_keys(sign_in, service,
                        {.url = roles.url + url_escaped(names.substr(0, names.find('\n'))),
                         .headers = roles.headers});
    });
  };
  sign_in.ask_node(
      service,
      {"PUT", joined(base, "latest/api/token"), {"X-aws-ec2-metadata-token-ttl-seconds: 60"}},
      in_session);
}

void sign_in_to_aws(SignIn& sign_in) {
  const Environment& environment = sign_in.environment;
  if (environment.has("AWS_ACCESS_KEY_ID")) {
    // A value that comes from a Secret often ends in a newline.
    const auto value = [&](const char* name) {
      return kube::header_value(environment.get(name), name);
    };
    return ask_ecr(sign_in,
                   {value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"),
                    environment.has("AWS_SESSION_TOKEN") ? value("AWS_SESSION_TOKEN") : ""});
  }
  if (const std::string path = environment.get("AWS_WEB_IDENTITY_TOKEN_FILE"); !path.empty())
    return assume_role(sign_in, path);
  if (const std::string url = environment.get("AWS_CONTAINER_CREDENTIALS_FULL_URI"); !url.empty())
    return ask_pod_identity_agent(sign_in, url);
  ask_for_node_role(sign_in);
}

}  // namespace

Cloud aws_cloud() {
  return {[](const std::string& host) { return ecr_host(host).has_value(); }, sign_in_to_aws};
}

}  // namespace logbook::registry
