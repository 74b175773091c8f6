"""The review's page without a browser: requests go straight to the application."""

import html
import re
import time
from pathlib import Path

from posonly.review.page.app import create_app
from posonly.review.page.desk import Desk
from posonly.review.session import Session

TOKEN = "the-token"
ORIGIN = "http://localhost"
SECONDS_TO_LEARN = 60


class Screen:
    def __init__(self, visitor, response):
        self._visitor = visitor
        self.status = response.status_code
        self.html = response.get_data(as_text=True)

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]*>", "", self.html)).split())

    @property
    def row(self):
        return int(self._form("answer")[1]["row"])

    @property
    def listed(self):
        return list(map(int, re.findall(r'href="/row/(\d+)" aria-describedby', self.html)))

    def _form(self, ending):
        form = re.search(f'action="([^"]*/{ending})".*?</form>', self.html, re.S)
        return form[1], dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', form[0]))

    def answer(self, answer, **fields):
        action, shown = self._form("answer")
        return self._visitor.post(action, **{**shown, "answer": answer, **fields})

    def undo(self):
        action, shown = self._form("undo")
        return self._visitor.post(action, **shown)


class Visitor:
    def __init__(self, folder, who=""):
        self.desk = Desk(Session.open(Path(folder)), who)
        self.app = create_app(self.desk, Path(folder).name, TOKEN)
        self.client = self.app.test_client()
        self.client.get(f"/?token={TOKEN}")

    def get(self, address, *, patiently=True):
        """As the script does, ask again while any part is pending."""
        deadline = time.monotonic() + SECONDS_TO_LEARN
        while True:
            screen = Screen(self, self.client.get(address, follow_redirects=True))
            if not patiently or "data-pending>" not in screen.html:
                return screen
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def post(self, address, **fields):
        response = self.client.post(address, data=fields, headers={"Origin": ORIGIN})
        return self.get(response.location) if response.location else Screen(self, response)
