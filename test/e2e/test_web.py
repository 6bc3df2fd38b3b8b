"""The web page, in Chromium: on a capture made here, and live on a cluster."""

import gzip
import json
import tempfile
import unittest
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from browser import Browser
from rig import LOGBOOK, ClusterTest, Process, command, free_port, service, until

HOSTILE = '<img src=x onerror="document.title=1">\u202e\x1b[31m&amp;#?/'
SHOWN = '<img src=x onerror="document.title=1">\\u202e\\u001b[31m&amp;#?/'
TREE = "#ns=shop&kind=Revision.serving.knative.dev&name=web-1"


def capture():
    """A Deployment that outlives its Revision by coming back, hostile text, and many lanes."""
    def thing(api_version, kind, namespace, name, uid, owner=None, **rest):
        owners = [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                   "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
                  ] if owner else []
        return {"apiVersion": api_version, "kind": kind, "metadata": {
            "namespace": namespace, "name": name, "uid": uid, "ownerReferences": owners}} | rest

    def revision(ready):
        return thing("serving.knative.dev/v1", "Revision", "shop", "web-1", "r1",
                     status={"conditions": [{"type": "Ready", "status": ready}]})

    def deployment(uid, image):
        return thing("apps/v1", "Deployment", "shop", "web-1-deployment", uid, revision("True"),
                     spec={"template": {"spec": {"containers": [{"name": "app", "image": image}]}}})

    def hostile(value):
        return thing("v1", "ConfigMap", "odd", HOSTILE, "h1", data={HOSTILE: value})

    events = [
        ("ADDED", revision("Unknown")), ("ADDED", deployment("d1", "web:1")),
        ("MODIFIED", revision("False")), ("MODIFIED", deployment("d1", "web:2")),
        ("MODIFIED", revision("True")), ("DELETED", revision("True")),
        ("DELETED", deployment("d1", "web:2")), ("ADDED", deployment("d2", "web:2")),
        ("DELETED", deployment("d2", "web:2")),
        ("ADDED", hostile("plain")), ("MODIFIED", hostile(HOSTILE)),
        ("ADDED", thing("v1", "Event", "odd", "e", "e1", type="Warning", reason="Odd",
                        message=HOSTILE, involvedObject=hostile("")["metadata"] | {
                            "apiVersion": "v1", "kind": "ConfigMap"})),
        *(("ADDED", thing("v1", "ConfigMap", "crowd", f"map-{n:04}", f"c{n}"))
          for n in range(2000)),
    ]
    for version, (change, obj) in enumerate(events, start=100):
        obj["metadata"]["resourceVersion"] = str(version)
        yield json.dumps({"type": change, "object": obj}) + "\n"


def fetch(address, path, body=None, **headers):
    with closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers


def serve(directory, lines):
    """Imports a capture, and returns `logbook serve` on it with the page's address."""
    data, address = f"--data-dir={directory}/data", f"127.0.0.1:{free_port()}"
    command(LOGBOOK, "import", data, "-", stdin="".join(lines))
    server = Process([LOGBOOK, "serve", data, f"--web-listen={address}", "--listen=127.0.0.1:0"],
                     Path(directory) / "serve.log")
    server.start()
    until(lambda: server.check_running() or address in server.output(), "logbook serve")
    return server, address


def setUpModule():
    global PAGE, ADDRESS
    directory = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    server, ADDRESS = serve(directory, capture())
    unittest.addModuleCleanup(server.stop)
    PAGE = unittest.enterModuleContext(closing(Browser(Path(directory))))


class PageTest(unittest.TestCase):
    def open(self, fragment, selector=".label", address=None):
        """However the test goes on, nothing may throw, or be loaded from elsewhere."""
        origin = f"http://{address or ADDRESS}/"
        PAGE.open(origin + fragment)
        PAGE.requests.clear()
        PAGE.problems.clear()
        self.origin = origin
        PAGE.sees(selector)

    def tearDown(self):
        PAGE.evaluate("1")
        self.assertEqual(PAGE.problems, [])
        self.assertEqual([url for url in PAGE.requests if not url.startswith(self.origin)], [])

    def link(self, part):
        """The URL's fragment, once it has `part`."""
        return until(lambda: part in (found := PAGE.evaluate("location.hash")) and found, part)

    def pixels(self, colour):
        """How much of the lanes is drawn in one of the style sheet's colours."""
        return PAGE.evaluate(f"""{{
            const canvas = document.getElementById("lanes"), context = canvas.getContext("2d");
            context.fillStyle = getComputedStyle(canvas).getPropertyValue("--{colour}");
            const [r, g, b] = context.fillStyle.match(/\\w\\w/g).map((hex) => parseInt(hex, 16));
            const {{data}} = context.getImageData(0, 0, canvas.width, canvas.height);
            data.filter((_, i) => i % 4 === 0 && data[i] === r && data[i + 1] === g &&
                                  data[i + 2] === b).length }}""")


class OnACapture(PageTest):
    def test_a_finding_opens_on_its_owners_tree_with_its_evidence(self):
        self.open("", ".card")
        PAGE.click(".card", "resurrection")
        PAGE.sees(".verdict li", "Revision web-1")
        self.assertEqual(PAGE.texts(".verdict .named"), ["Revision web-1"])
        PAGE.sees(".label[aria-selected=true]", "resurrection")
        self.assertEqual(PAGE.texts(".label .name"), ["web-1", *["web-1-deployment"] * 2])

    def test_lanes_are_coloured_by_readiness_in_light_and_in_dark(self):
        for scheme in ("dark", "light"):
            PAGE.prefer(scheme)
            self.open(TREE)
            for colour in ("ready", "pending", "failed", "finding"):
                self.assertGreater(self.pixels(colour), 0, f"{colour} in {scheme}")
            self.assertEqual(self.pixels("terminating"), 0)

    def test_a_click_on_a_version_shows_its_diff_and_its_why(self):
        self.open(TREE)
        x, _ = PAGE.centre("#lanes")
        PAGE.drag((x - 60, PAGE.centre(".label", "web-1-deployment")[1]))
        PAGE.sees(".change", "containers[name=app].image")
        self.assertEqual(PAGE.texts(".change del, .change ins"), ["web:1", "web:2"])
        PAGE.sees("#panel li", "Deployment web-1-deployment")
        PAGE.click("summary", "Whole object")
        PAGE.sees("pre", "- image: web:2\n")

    def test_search_finds_a_deleted_object_by_keyboard_alone(self):
        self.open("", ".card")
        PAGE.press("/")
        PAGE.type("deployment web")
        PAGE.sees("#matches a", "deleted")
        PAGE.press("Enter")
        PAGE.sees("#crumbs", "web-1-deployment")
        PAGE.press("u")
        PAGE.sees(".label.root", "Revision")
        PAGE.press("ArrowDown", "ArrowDown", "ArrowRight")
        PAGE.sees(".change ins", "web:2")

    def test_a_link_restores_the_selection_and_the_zoom(self):
        self.open(TREE)
        whole = PAGE.evaluate("lanes.toDataURL()")
        PAGE.press("f", "+")
        self.link("at=")
        link = self.link("window=")
        self.open(link, ".verdict")
        PAGE.sees(".label[aria-selected=true]")
        zoomed = PAGE.evaluate("lanes.toDataURL()")
        self.assertNotEqual(zoomed, whole)
        PAGE.press("0", "Escape")
        until(lambda: PAGE.evaluate("lanes.toDataURL()") == whole, "the first view")

    def test_dragging_zooms_on_the_ruler_and_pans_on_the_lanes(self):
        self.open("#ns=crowd")
        x, y = PAGE.centre("#ruler")
        PAGE.drag((x, y), (x + 100, y))
        before = self.link("window=")
        PAGE.drag((x, y + 100), (x + 200, y + 100))
        until(lambda: self.link("window=") != before, "the window to move")
        (a, b), (c, d) = (map(int, link.split("window=")[1].split("&")[0].split("_"))
                          for link in (before, self.link("window=")))
        self.assertLess(c, a)
        self.assertAlmostEqual(d - c, b - a, delta=1)

    def test_only_the_lanes_in_view_are_in_the_page(self):
        self.open("#ns=crowd")
        PAGE.sees("#panel", "2,000 objects")
        PAGE.evaluate("scroller.scrollTop = scroller.scrollHeight")
        PAGE.sees(".label", "map-1999")
        self.assertLess(len(PAGE.texts(".label")), 50)

    def test_filters_keep_the_owners_of_what_matches_and_folding_hides_children(self):
        self.open("#ns=*&filter=deployment")
        self.assertEqual(PAGE.texts(".label .kind"), ["Revision", "Deployment", "Deployment"])
        PAGE.click(".twisty", "▾")
        until(lambda: PAGE.texts(".label .kind") == ["Revision"], "the tree to fold")
        self.open("#ns=*&trouble=1")
        self.assertCountEqual(PAGE.texts(".label .name"), ["web-1", "web-1-deployment", SHOWN])

    def test_cluster_text_stays_text(self):
        self.open("", ".card")
        PAGE.click("#search")
        PAGE.type("onerror")
        PAGE.click("#matches a", SHOWN)
        PAGE.sees("#crumbs", SHOWN)
        PAGE.sees(".label", SHOWN)
        PAGE.press("n", "n")
        PAGE.sees(".change ins", "<img src=x")
        PAGE.press("n")
        PAGE.sees("#panel .summary", f"Odd: {SHOWN}")
        self.assertEqual(PAGE.evaluate("[document.images.length, document.title]"),
                         [1, f"{SHOWN} · logbook"])

    def test_an_unknown_name_and_an_empty_namespace_say_so(self):
        self.open("#ns=shop&kind=deployment&name=web-1-deploymnet", ".notice h1")
        PAGE.sees(".notice", "web-1-deployment")
        self.open("#ns=nowhere&window=x_y&at=z", ".notice h1")
        PAGE.sees(".notice", "Nothing happened here")

    def test_export_saves_what_is_shown_as_a_capture(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.open(TREE)
        PAGE.call("Page.setDownloadBehavior", behavior="allow", downloadPath=directory)
        PAGE.click("#export")
        saved = Path(directory) / "web-1.jsonl"
        until(saved.exists, "the download")
        records = map(json.loads, saved.read_text().splitlines())
        uids = {each["object"]["metadata"]["uid"] for each in records if "object" in each}
        self.assertEqual(uids, {"r1", "d1", "d2"})


class Server(unittest.TestCase):
    def test_only_loopback_names_and_its_own_origin_are_answered(self):
        for path, body in [("/", None), ("/app.js", None), ("/api/Status", "{}")]:
            for host in ("localhost:9999", "127.0.0.1", "[::1]:80"):
                status = fetch(ADDRESS, path, body, Host=host, Origin=f"http://{host}")[0]
                self.assertEqual(status, 200, host)
            for host in ("example.test", "localhost.example.test:7448", "127.0.0.1.example", ""):
                self.assertEqual(fetch(ADDRESS, path, body, Host=host)[0], 403, host)
            for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
                self.assertEqual(fetch(ADDRESS, path, body, Origin=origin)[0], 403, origin)

    def test_the_page_may_load_nothing_from_elsewhere(self):
        policy = fetch(ADDRESS, "/")[2]["Content-Security-Policy"]
        sources = {word for rule in policy.split(";") for word in rule.split()[1:]}
        self.assertIn("default-src 'none'", policy)
        self.assertEqual(sources, {"'none'", "'self'", "'script'"})

    def test_a_bad_request_gets_its_status_and_its_cause(self):
        bomb = gzip.compress(b" " * 1_000_000)
        for path, body, headers, status, cause in [
                ("/api/Nothing", "{}", {}, 404, "Nothing"),
                ("/api/Search", "{", {}, 400, "JSON"),
                ("/api/Search", "[" * 10000 + "]" * 10000, {}, 400, ""),
                ("/api/Search", '{"txet": 1}', {}, 400, "txet"),
                ("/api/History", '{"kind": "cm", "follow": true}', {}, 400, "gRPC"),
                ("/api/Search", bomb, {"Content-Encoding": "gzip"}, 413, "bytes"),
                ("/api/%0a%ff", "{}", {}, 404, "xff"),
                ("/api/Search", None, {}, 405, ""),
                ("/../CMakeLists.txt", None, {}, 404, "no page")]:
            answer = fetch(ADDRESS, path, body, **headers)
            self.assertEqual(answer[0], status, answer[1])
            self.assertIn(cause, answer[1])

    def test_readers_who_leave_halfway_hold_no_thread(self):
        for _ in range(20):
            with closing(HTTPConnection(ADDRESS, timeout=60)) as connection:
                connection.request("POST", "/api/Get", "{}")
                connection.getresponse().read(1)
        self.assertEqual(fetch(ADDRESS, "/api/Get", '{"namespace": "crowd"}')[1].count("\n"), 2000)


class Live(ClusterTest, PageTest):
    def test_it_keeps_up_explains_logbooks_writes_and_shows_an_outage_as_a_hole(self):
        logbook = self.start_controller()
        self.open(f"#ns={self.namespace}", address=logbook.web_address)
        self.deploy(service("web"))
        PAGE.click(".label", "PodAutoscaler")
        PAGE.sees("#panel .title", "PodAutoscaler")
        PAGE.click(".label", "Configuration")
        PAGE.sees("#panel li", "reconciler, for Configuration web")
        PAGE.press("Escape")

        self.assertEqual(logbook.stop(), 0)
        PAGE.sees("#notice", "does not answer")
        self.kube.create("configmap", {"metadata": {"name": "unseen"}})
        self.plane.compact()
        self.plane.restart_apiserver()
        logbook.start()
        PAGE.sees("#panel .card.hole")
        until(lambda: self.pixels("hole"), "the hole to be drawn")
        self.assertEqual(PAGE.texts("#notice"), [])
