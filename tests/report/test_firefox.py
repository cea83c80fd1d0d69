"""The page in Firefox, from a file. Playwright drives only its own build, so this speaks BiDi."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from itertools import count

import pytest

from tests.report.pages import video_frames


@pytest.fixture
def firefox(tmp_path):
    """Gives a function that sends a command, and the errors that pages have logged."""
    client = pytest.importorskip("websockets.sync.client")
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable or not shutil.which("xvfb-run"):
        pytest.skip("Firefox and xvfb-run are not both on PATH")
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    settings["webgl.force-enabled"] = True
    lines = [f"user_pref({json.dumps(key)}, {json.dumps(x)});" for key, x in settings.items()]
    (tmp_path / "user.js").write_text("\n".join(lines))
    arguments = ["xvfb-run", "-a", executable, "--profile", tmp_path, "--remote-debugging-port=0"]
    errors = []
    numbers = count()
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0
    ) as process:
        try:
            address = next(
                found[0] for line in process.stdout if (found := re.search(r"ws://\S+", line))
            )
            with client.connect(f"{address}/session", proxy=None, ping_interval=None) as socket:

                def send(method, **parameters):
                    command = {"id": next(numbers), "method": method, "params": parameters}
                    socket.send(json.dumps(command))
                    while (reply := json.loads(socket.recv(120)))["type"] == "event":
                        if reply["params"]["level"] == "error":
                            errors.append(reply["params"]["text"])
                    return reply["result"]

                send("session.new", capabilities={})
                send("session.subscribe", events=["log.entryAdded"])
                yield send, errors
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def test_a_swing_is_drawn_stepped_plotted_and_saved_as_a_video(firefox, swing, tmp_path):
    send, errors = firefox
    context = send("browsingContext.getTree")["contexts"][0]["context"]
    send("browsingContext.setViewport", context=context, viewport={"width": 1280, "height": 600})
    address = (swing.path / "report.html").as_uri()
    send("browsingContext.navigate", context=context, url=address, wait="complete")

    def value(expression):
        target = {"context": context}
        reply = send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        return reply["result"].get("value")

    assert value("report.scene.viewer.capture_image().length") > 20_000
    value("report.scrub(0.8)")
    press = [{"type": kind, "value": "\ue014"} for kind in ("keyDown", "keyUp")]  # the right arrow
    keys = {"type": "key", "id": "keys", "actions": press}
    send("input.performActions", context=context, actions=[keys])
    assert value("byId('clock').textContent") == "0.802 s"
    value("openPanel('speed'), report.charts.find(({ panel }) => panel.key === 'speed').draw()")
    assert "ZTCF with stops from" in value("byId('panel-speed').textContent")

    value("byId('rate').value = '1', saveVideo(report, () => true)")
    for _ in range(100):
        if any(path.stat().st_size for path in tmp_path.glob("*.mp4")):
            break
        time.sleep(0.1)
    (video,) = tmp_path.glob("*.mp4")
    assert video_frames(video) == 15 + 33 + 15  # 1.06 s
    assert errors == []
