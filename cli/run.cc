#include "cli/run.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "base/logging.h"
#include "cli/run_process.h"

namespace logbook::cli {
namespace {

constexpr Duration kShortestLease = 2s;

const std::vector<std::string> kLogLevels{"debug", "info", "warning", "error", "off"};

std::vector<Flag> recording_flags(RunOptions& o) {
  return {
      {.names = "--data-dir",
       .target = &o.data_dir,
       .value = "DIR",
       .help = "Where the log is kept; made if absent",
       .required = true},
      {"--kubeconfig", &o.cluster.kubeconfig, "FILE",
       "Default: KUBECONFIG, then ~/.kube/config, then the pod's service account"},
      {"--context", &o.cluster.context, "NAME", "The kubeconfig's context"},
      {"--resources", &o.selection.resources, "KIND,...",
       "Follow only these. Default: all that can be watched"},
      {"--exclude", &o.selection.exclude, "KIND,...", "Do not follow these"},
      {"-n,--namespace", &o.selection.namespaces, "NAME,...", "Follow only these namespaces"},
      {"--redact", &o.redact, "KIND:PATH",
       "Keep only a hash of these values, as for Secrets: 'Pod:spec.containers[*].env[*].value'"},
      {"--retain-age", &o.retain_age, "DURATION", "Drop history older than this; 0 keeps all"},
      {"--retain-size", &o.retain_size, "SIZE", "Drop the oldest history past this; 0 keeps all"},
  };
}

std::vector<Flag> control_flags(RunOptions& o) {
  return {
      {.names = "--control",
       .target = &o.control,
       .value = "NAME",
       .help = "Also be this controller",
       .choices = {std::string(serving::kControllerName)}},
      {"--dry-run", &o.dry_run, "",
       "Decide, but write nothing to the cluster; see `logbook shadow`"},
      {"--system-namespace", &o.serving.system_namespace, "NAME",
       "Where Knative's ConfigMaps and the Lease are", "SYSTEM_NAMESPACE"},
      {"--cluster-domain", &o.serving.cluster_domain, "DOMAIN", "The cluster's DNS suffix",
       "CLUSTER_DOMAIN"},
      {.names = "--ingress-kind",
       .target = &o.serving.ingress_kind,
       .value = "KIND",
       .help = "What a Route asks the ingress for",
       .choices = {"Ingress", "ClusterIngress"}},
      {"--identity", &o.identity, "NAME",
       "This replica's name in the Lease. Default: from the host and the data directory",
       "POD_NAME"},
      {"--lease-duration", &o.lease_duration, "DURATION",
       "How long a standby waits for a leader that has died"},
  };
}

std::vector<Flag> output_flags(RunOptions& o) {
  return {
      {"--listen", &o.listen, "HOST:PORT", "The gRPC API. Default: 127.0.0.1:7447"},
      {"--web-listen", &o.web_listen, "HOST:PORT", "The web page. Default: 127.0.0.1:7448"},
      {"--metrics-listen", &o.metrics_listen, "HOST:PORT",
       "/healthz, /readyz and /metrics. Default: 127.0.0.1:7449"},
      {"--tls-cert-file", &o.tls.cert_file, "FILE",
       "Serve the API and the page over TLS, to Kubernetes bearer tokens only"},
      {"--tls-private-key-file", &o.tls.key_file, "FILE", "The key of --tls-cert-file"},
      {.names = "--log-level",
       .target = &o.log_level,
       .value = "LEVEL",
       .help = "The least that is logged",
       .choices = kLogLevels},
      {.names = "--log-format",
       .target = &o.log_format,
       .value = "FORMAT",
       .help = "auto is text on a terminal, and JSON elsewhere",
       .choices = {"auto", "text", "json"}},
  };
}

void check(const RunOptions& options) {
  if (options.dry_run && options.control.empty()) {
    throw Error(Error::kInvalid, "--dry-run needs a controller to try: add --control serving");
  }
  if (options.lease_duration < kShortestLease) {
    throw Error(Error::kInvalid, "--lease-duration is too short: give {} or more",
                format_duration(kShortestLease));
  }
  if (options.retain_age < 0s) {
    throw Error(Error::kInvalid, "--retain-age is negative: give 0 to keep all history");
  }
}

void configure_logging(const RunOptions& options) {
  const bool json =
      options.log_format == "auto" ? isatty(STDERR_FILENO) == 0 : options.log_format == "json";
  const auto level = std::ranges::find(kLogLevels, options.log_level) - kLogLevels.begin();
  logging::configure(static_cast<logging::Level>(level),
                     json ? logging::Format::kJson : logging::Format::kText);
}

// The same after a restart, and different for two replicas on one host.
std::string default_identity(const std::string& data_dir) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format(
      "{}:{}", host.data(),
      std::filesystem::weakly_canonical(std::filesystem::absolute(data_dir)).string());
}

}  // namespace

Command run_command() {
  auto options = std::make_shared<RunOptions>();
  Command command{
      .name = "run",
      .summary = "Record a cluster, and optionally be Knative Serving's controller",
      .details = "Without --control, logbook never writes to the cluster.",
      .examples = {"logbook run --data-dir ./data",
                   "logbook run --data-dir ./data --resources deployments,pods,events -n shop",
                   "logbook run --data-dir ./data --control serving --dry-run"},
  };
  for (const auto group : {recording_flags, control_flags, output_flags}) {
    std::ranges::move(group(*options), std::back_inserter(command.flags));
  }
  command.run = [options] {
    check(*options);
    configure_logging(*options);
    if (options->identity.empty()) options->identity = default_identity(options->data_dir);
    run_process(*options);
    return 0;
  };
  return command;
}

}  // namespace logbook::cli
