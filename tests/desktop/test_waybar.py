import json
import re
import time

from PIL import Image

from tests.desktop.driver import PLUGIN
from tests.support import MARKUP, REPO, eventually

WAITING = (0xF7, 0x76, 0x8E)


def test_the_documented_module_works_in_real_waybar(desktop, database):
    def pixels():
        with Image.open(desktop.screenshot(region="0,600 1280x300")) as image:
            return {colour: number for number, colour in image.convert("RGB").getcolors(1 << 24)}

    manual = (REPO / "docs/commands.md").read_text()
    module, style = (re.search(rf"(?s)```{kind}\n(.*?)```", manual)[1] for kind in ("jsonc", "css"))
    bar = {"position": "bottom", "modules-left": ["custom/hermes"]} | json.loads(f"{{{module}}}")
    desktop.write("waybar.json", bar)
    desktop.write("waybar.css", f"* {{ font: 40px monospace; }} tooltip * {{ font-size: 12px; }} {style}")
    (desktop.bin / "hermes-status").symlink_to(f"/home/user/{PLUGIN}/scripts/hermes-status")
    database().session("s", title=MARKUP)
    desktop.settings(notify="off")
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install")
    waybar = desktop.background("waybar", "-c", "waybar.json", "-s", "waybar.css", log="waybar.log")
    eventually(lambda: len(pixels()) > 5, 60)
    assert WAITING not in pixels()
    desktop.record_turn("s", "approval", desktop.background("sleep", "600"))
    eventually(lambda: WAITING in pixels())

    without_tooltip = pixels()
    desktop.point_at({"x": 0, "y": 860, "width": 20, "height": 20})
    time.sleep(2)
    assert pixels() != without_tooltip
    assert "markup" not in str(desktop.lines("waybar.log"))
    desktop.sh("kill", "-9", str(waybar))
    eventually(lambda: desktop.call("pgrep", "-f", "hermes-status.*--watc[h]")[0] == 1)
