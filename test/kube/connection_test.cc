// From a kubeconfig to requests on the wire, against a stand-in server.

#include <fstream>

#include "kube/preflight.h"
#include "test/net/stand_in_server.h"
#include "test/store/fixture.h"

namespace logbook::kube {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class ConfigTest : public testing::Test {
 protected:
  ConfigTest() {
    unsetenv("KUBERNETES_SERVICE_HOST");
    setenv("KUBECONFIG", (scratch / "config").c_str(), 1);
  }

  std::string write(const std::string& name, const std::string& text) {
    const std::filesystem::path path = scratch / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }
  static std::string kubeconfig(const std::string& cluster, const std::string& user = "") {
    return fmt::format(
        "current-context: c\ncontexts: [{{name: c, context: {{cluster: k, user: u, namespace: "
        "shop}}}}]\n"
        "clusters: [{{name: k, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n",
        cluster, user);
  }
  std::string error_with(const std::string& text, const ConfigOptions& options = {}) {
    write("config", text);
    return error_of([&] { load_config(options); });
  }

  Scratch scratch;
};

TEST_F(ConfigTest, TheFirstFileWinsAndPathsAreRelativeToTheirOwnFile) {
  write("b/ca.pem", "-----BEGIN B");
  const std::string first = write("a/config", "users: [{name: u, user: {token: first}}]");
  const std::string second = write(
      "b/config",
      kubeconfig("server: 'https://b.test/', certificate-authority: ca.pem", "token: second"));
  setenv("KUBECONFIG", fmt::format("{}::{}:{}", first, scratch / "absent", second).c_str(), 1);
  const Config config = load_config({});
  EXPECT_EQ(config.token, "first");
  EXPECT_EQ(config.transport.ca, "-----BEGIN B");
  EXPECT_EQ(config.server + " " + config.ns, "https://b.test shop");
}

TEST_F(ConfigTest, AFileSavedOnWindowsReadsTheSame) {
  std::string utf16 = "\xff\xfe";
  for (const char c : kubeconfig("server: 'https://a.test'", "token: t")) {
    if (c == '\n') utf16 += std::string("\r\0", 2);
    utf16 += std::string{c, '\0'};
  }
  EXPECT_EQ(load_config({.kubeconfig = write("saved", utf16)}).token, "t");
}

TEST_F(ConfigTest, InAPodTheServiceAccountIsTheLastResort) {
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "443", 1);
  write("sa/token", "t\n"), write("sa/ca.crt", "ca"), write("sa/namespace", "ops");
  const Config config = load_config({.service_account_dir = scratch / "sa"});
  EXPECT_EQ(config.server + " " + config.token + " " + config.ns, "https://[::1]:443 t ops");
  write("config", kubeconfig("server: 'https://a.test'"));
  EXPECT_EQ(load_config({.service_account_dir = scratch / "sa"}).server, "https://a.test");
}

TEST_F(ConfigTest, CredentialsAreNotSentAcrossANetworkInTheClear) {
  write("config", kubeconfig("server: 'http://a.test'", "token: t"));
  EXPECT_EQ(load_config({}).token, "");
}

TEST_F(ConfigTest, EachFaultIsNamed) {
  const std::string server = "server: 'https://a.test'";
  EXPECT_THAT(error_with("clusters: null"), StartsWith("no cluster is configured"));
  EXPECT_THAT(error_with("", {.kubeconfig = scratch / "typo"}), HasSubstr("No such file"));
  EXPECT_THAT(error_with("a: [\nb: }"), HasSubstr("not valid YAML at line 2"));
  EXPECT_THAT(error_with("kind: Pod"), HasSubstr("is not a kubeconfig"));
  EXPECT_THAT(error_with(kubeconfig(server), {.context = "x"}),
              HasSubstr("no context \"x\": choose one with --context (it has: c)"));
  EXPECT_THAT(error_with(kubeconfig("")), HasSubstr("has no valid server"));
  EXPECT_THAT(error_with(kubeconfig(server + ", certificate-authority-data: '!'")),
              HasSubstr("is not base64"));
  EXPECT_THAT(error_with(kubeconfig(server, "auth-provider: {name: oidc}")),
              HasSubstr("auth-provider \"oidc\" is not supported"));
  EXPECT_THAT(error_with(kubeconfig(server, R"(token: "sec\nret")")),
              AllOf(HasSubstr("line break"), Not(HasSubstr("sec"))));
}

class ClientTest : public ConfigTest {
 protected:
  void connect(const std::string& user = "", const std::string& prefix = "") {
    write("config", kubeconfig("server: '" + server.url + prefix + "'", user));
    client.emplace(loop, load_config({}));
  }
  // A plugin whose tokens count its runs.
  void connect_by_plugin(const std::string& expiry) {
    write("plugin", fmt::format(R"(cd {}; echo "$KUBERNETES_EXEC_INFO" >> runs
      printf '{{"apiVersion":"client.authentication.k8s.io/v1","status":{{"token":"%s%s","expirationTimestamp":"{}"}}}}' $WORD $(wc -l < runs))",
                                scratch / "", expiry));
    connect(
        "exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, provideClusterInfo: "
        "true, env: [{name: WORD, value: run}], args: [" +
        scratch / "plugin" + "]}");
  }
  Response send(const Request& request = {.path = "/api"}) {
    return result_of<Response>(loop, [&](auto done) { return client->send(request, done); });
  }
  std::string sent(const Request& request = {.path = "/api"}) {
    return send(request), server.requests.back();
  }
  void serve(std::map<std::string, std::string> bodies) {
    server.answer = [bodies](const std::string& request) {
      const auto found = bodies.find(request.substr(4, request.find_first_of(" ?", 4) - 4));
      return found == bodies.end() ? http_reply(503) : http_reply(200, found->second);
    };
  }
  std::string start_up_error() {
    return error_of([&] { first_discovery(loop, *client); });
  }

  net::EventLoop loop;
  StandInServer server{loop};
  std::optional<Client> client;
};

TEST_F(ClientTest, ARequestCarriesThePrefixAndWhoWeAre) {
  connect("token: t, as: ann, as-groups: [ops]", "/k8s/clusters/c-1");
  EXPECT_THAT(
      sent({.method = Method::kPatch, .path = "/api/v1/x", .query = {{"continue", "a+b="}}}),
      AllOf(StartsWith("PATCH /k8s/clusters/c-1/api/v1/x?continue=a%2Bb%3D "),
            HasSubstr("Authorization: Bearer t\r"),
            HasSubstr("Impersonate-User: ann\r\nImpersonate-Group: ops\r"),
            HasSubstr("User-Agent: logbook/"), HasSubstr("merge-patch+json")));
}

TEST_F(ClientTest, ProxyUrlIsHonoured) {
  StandInServer proxy(loop);
  write("config",
        kubeconfig("server: '" + server.url + "/prefix', proxy-url: '" + proxy.url + "'"));
  client.emplace(loop, load_config({}));
  send();
  EXPECT_THAT(proxy.requests,
              testing::ElementsAre(StartsWith("GET " + server.url + "/prefix/api ")));
}

TEST_F(ClientTest, RetryAfterIsPassedOn) {
  connect();
  server.answer = [](auto&) { return http_reply(429, "", "Retry-After: 7\r\n"); };
  EXPECT_EQ(send().retry_after, 7s);
}

TEST_F(ClientTest, AReplacedTokenFileIsUsedAndAHalfWrittenOneIsNot) {
  write("token", "\uFEFFold\r\n");
  connect("tokenFile: token");
  server.answer = [](auto&) { return http_reply(401); };
  write("token", "");
  EXPECT_THAT(sent(), HasSubstr("Bearer old\r"));
  write("token", "new");
  EXPECT_THAT(sent(), HasSubstr("Bearer new\r"));
}

TEST_F(ClientTest, ThePluginRunsAgainOnceItsCredentialHasExpired) {
  connect_by_plugin("2001-01-01T00:00:00Z");
  EXPECT_THAT(sent(), HasSubstr("Bearer run1"));
  EXPECT_THAT(sent(), HasSubstr("Bearer run2"));
  std::string info;
  std::getline(std::ifstream(scratch / "runs"), info);
  EXPECT_EQ(Json::parse(info)["spec"]["cluster"]["server"], server.url);
}

TEST_F(ClientTest, ThePluginRunsOnceForAllAndAgainAfterA401) {
  connect_by_plugin("2999-01-01T00:00:00Z");
  const Pending beside = client->send({.path = "/apis"}, [](auto) {});
  EXPECT_THAT(sent(), HasSubstr("Bearer run1"));
  server.answer = [](auto&) { return http_reply(401); };
  EXPECT_THAT(sent(), HasSubstr("Bearer run1"));
  EXPECT_THAT(sent(), HasSubstr("Bearer run2"));
}

TEST_F(ClientTest, StartUpNamesWhatIsWrong) {
  connect(
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./absent, installHint: get "
      "it}");
  EXPECT_THAT(start_up_error(),
              HasSubstr("absent failed (no such file or directory); its hint: get it"));
  connect();
  server.answer = [](auto&) { return http_reply(401); };
  EXPECT_THAT(start_up_error(), HasSubstr("refused our credentials"));
  server.answer = [](auto&) { return http_reply(200, "<html>"); };
  EXPECT_THAT(start_up_error(), HasSubstr("is not a Kubernetes discovery document"));
  server.url = "https://" + server.host;
  connect();
  EXPECT_THAT(start_up_error(), StartsWith("TLS with https://"));
}

TEST_F(ClientTest, WithPlainDiscoveryOneFailingGroupSparesTheRest) {
  connect();
  serve(
      {{"/api", R"({"versions":["v1"]})"},
       {"/api/v1",
        R"({"resources":[{"name":"pods/log","kind":"Pod"},{"name":"pods","kind":"Pod","namespaced":true,"shortNames":["po"],"verbs":["list","watch"]}]})"},
       {"/apis", R"({"groups":[{"name":"down.test","versions":[{"version":"v1"}]},
             {"name":"up.test","versions":[{"version":"v1"},{"version":"v2"}],"preferredVersion":{"version":"v2"}}]})"},
       {"/apis/up.test/v1", R"({"resources":[{"name":"ups","kind":"Up","verbs":["list"]}]})"},
       {"/apis/up.test/v2", R"({"resources":[{"name":"ups","kind":"Up","verbs":["list"]}]})"}});
  const Discovery found = first_discovery(loop, *client);
  ASSERT_EQ(found.served.size(), 3);
  EXPECT_TRUE(found.named("po")->watchable && !found.named("ups")->watchable);
  EXPECT_EQ(found.find("Up.up.test")->resource.version, "v2");
  EXPECT_THAT(found.failed_groups, testing::ElementsAre(testing::Key("down.test")));
}

TEST_F(ClientTest, AMissingOrForbiddenResourceIsNamedWithItsCure) {
  connect();
  const Collection pods{{"Pod", "v1", "pods"}, "shop"};
  EXPECT_THAT(error_of([&] { check_access(loop, *client, {}, {pods}); }),
              HasSubstr("does not serve pods (v1): install"));
  server.answer = [](const std::string& request) {
    return request.find("watch=") == std::string::npos
               ? http_reply(200, R"({"metadata":{"resourceVersion":"1"}})")
               : http_reply(403);
  };
  EXPECT_THAT(
      error_of([&] { check_access(loop, *client, {.served = {{pods.resource}}}, {pods}); }),
      AllOf(HasSubstr("pods in namespace shop is forbidden"), HasSubstr("grant list and watch")));
}

}  // namespace
}  // namespace logbook::kube
