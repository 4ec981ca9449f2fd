"""A browser without scripts, which fills in the forms that a page really holds."""

from html.parser import HTMLParser
from urllib.parse import urlencode

from survquery.web import create_app

SECRET = "the-secret"
HTML = '<img src=x onerror="document.title=1"><b>&amp;'
AWKWARD_IDS = ["001017", "1017", "a/b/../c", "two  spaces", "50% & more?#", "NA-é", HTML]


class Page(HTMLParser):
    """A response's visible ``text``, its ``links`` by their words, its ``forms``, and every tag."""

    def __init__(self, response):
        super().__init__()
        self.status, self.html, self.headers = response.status_code, response.text, response.headers
        self.address = response.request.full_path
        self.tags, self.forms, self.links, self.words, self._open = [], [], {}, [], None
        self.feed(self.html)
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append((tag, attrs))
        self._open = (tag, attrs)
        if tag == "form":
            self.forms.append({"action": attrs["action"], "fields": {}, "button": ""})
        elif tag == "input" and (
            attrs.get("type") not in ("radio", "checkbox", "file") or "checked" in attrs
        ):
            self.forms[-1]["fields"][attrs["name"]] = attrs.get("value", "")

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.words.append(data)
        tag, attrs = self._open or ("", {})
        if tag == "button":
            self.forms[-1]["button"] = data
        elif tag == "textarea":
            self.forms[-1]["fields"][attrs["name"]] = data
        elif tag == "a":
            self.links[data.strip()] = attrs["href"]
        elif "id" in attrs:
            attrs["text"] = data

    def form(self, button):
        return next(form for form in self.forms if form["button"].startswith(button))

    def error(self, field):
        """The reason that is tied to a field."""
        return next(attrs["text"] for _, attrs in self.tags if attrs.get("id") == f"{field}-error")

    @property
    def focus(self):
        return next(attrs.get("name") for _, attrs in self.tags if "autofocus" in attrs)


class Caller:
    """Somebody who has opened the printed address and given a name."""

    def __init__(self, study, name="east", app=None):
        self.app = app or create_app(study, SECRET)
        self.client = self.app.test_client()
        self.client.get(f"/?secret={SECRET}")
        if name:
            self.press(self.open("/name"), "Use", by=name)

    def open(self, address="/", **query):
        return Page(self.client.get(address + "?" * bool(query) + urlencode(query), follow_redirects=True))

    def press(self, page, button, **typed):
        form = page.form(button)
        return Page(self.client.post(form["action"], data=form["fields"] | typed, follow_redirects=True))


def standing(study, id):
    """A subject's answers that have not been withdrawn, in words."""
    return [answer.text for answer in study.subject(id).answers if not answer.withdrawn]
