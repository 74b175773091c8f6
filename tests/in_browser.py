"""`posonly review serve` in a process of its own, and a person at Chromium.

POSONLY_TEST_BIN names the bin folder of another installation, such as one from the built wheel.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
WITHOUT_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
POSONLY = Path(os.environ.get("POSONLY_TEST_BIN") or Path(sys.executable).parent, "posonly")
KEYS = {True: "y", False: "n"}


class Server:
    def __init__(self, folder, *options, env=None):
        """With an `env`, it opens the browser that that names."""
        self.folder = Path(folder)
        options = [*options, *([] if env else ["--no-browser"])]
        if "--port" not in options:
            options += ["--port", "0"]
        self.process = subprocess.Popen(
            [POSONLY, "review", "serve", self.folder.name, *options],
            cwd=self.folder.parent,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        self.process.stdout.readline()
        self.address = self.process.stdout.readline().strip()
        self.port = urlsplit(self.address).port
        self.origin = f"http://127.0.0.1:{self.port}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=WITHOUT_NETWORK)


class Tab:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)

    def settle(self):
        """Wait until the screen has its row, and takes keys."""
        self.page.wait_for_selector("body.ready:not(.sending):not(:has(#work[data-pending]))")
        return self

    def text(self, selector):
        return " ".join(self.page.locator(selector).first.inner_text().split())

    @property
    def heading(self):
        return self.settle().text("h1")

    def press(self, key):
        self.settle().page.keyboard.press(key)
        return self.settle()

    def follow(self, link):
        """By the keyboard, as everything here."""
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=link, exact=True).first.press("Enter")
        return self

    def submit(self, button):
        self.settle().page.get_by_role("button", name=button, exact=True).press("Enter")
        return self.settle()

    def search(self, words):
        self.page.get_by_role("searchbox").fill(words)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        return self

    def verdict(self):
        """Wait until it is of all the answers."""
        return self.settle().text("#stop:not([data-pending])")
