"""Drives headless Chromium over its DevTools pipe, and keeps what a page shouldn't do: complain, or fetch."""

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

PATIENCE_S = 60
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    # The sandbox doesn't start for root, as in a container.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]
DRAWN = """new Promise((done) => {
  const look = () => (document.querySelector("body.drawn") ? done() : setTimeout(look, 10));
  look();
})"""


class Browser:
    def __init__(self, profile: Path) -> None:
        # Chromium reads descriptor 3 and writes 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*command, *FLAGS, f"--user-data-dir={profile}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        self.problems: list[str] = []
        self.requests: list[str] = []
        self.loaded = False
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1400, 1000)

    def close(self) -> None:
        # It exits when its pipe closes.
        self.process.communicate(timeout=PATIENCE_S)

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            if not select.select([self.process.stdout], [], [], PATIENCE_S)[0]:
                raise TimeoutError(f"Chromium doesn't answer; so far: {self.problems}")
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            if not more:
                raise RuntimeError("Chromium ended or didn't start; install Debian's chromium")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        self.note(message.get("method"), message.get("params", {}))
        return message

    def note(self, event: str | None, details: dict[str, Any]) -> None:
        if event == "Page.loadEventFired":
            self.loaded = True
        elif event == "Network.requestWillBeSent" and not details["request"]["url"].startswith(("data:", "blob:")):
            self.requests.append(details["request"]["url"])
        elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Page.javascriptDialogOpening"):
            self.problems.append(json.dumps(details)[:1000])
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.problems.append(details["entry"]["text"])

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def evaluate(self, script: str) -> Any:
        result = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in result:
            raise RuntimeError(result["exceptionDetails"]["exception"]["description"])
        return result["result"].get("value")

    def open(self, page: Path) -> None:
        """Returns when every section is drawn."""
        self.problems, self.requests, self.loaded = [], [], False
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.loaded:
            self.receive()
        if self.problems:
            raise RuntimeError(f"the page doesn't load: {self.problems}")
        self.evaluate(DRAWN)
        self.requests.remove(page.resolve().as_uri())

    def act(self, selector: str, action: str) -> None:
        """Runs `action` with the element as `it`, and waits for the frame that shows the outcome."""
        painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        self.evaluate(f"{{ const it = document.querySelector({json.dumps(selector)}); {action}; }} {painted}")

    def click(self, selector: str) -> None:
        self.act(selector, "it.click()")

    def point_at(self, selector: str) -> None:
        """With the mouse, since Plotly finds what was clicked by its position."""
        self.act(selector, "it.scrollIntoView({block: 'center'})")
        box = self.each(selector, "it.getBoundingClientRect().toJSON()")[0]
        where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **where)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **where)
        self.act(selector, "")

    def enter(self, selector: str, value: str) -> None:
        events = "for (const kind of ['input', 'change']) it.dispatchEvent(new Event(kind))"
        self.act(selector, f"it.value = {json.dumps(value)}; {events}")

    def each(self, selector: str, expression: str = "it.textContent.trim()") -> list[Any]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})"))
