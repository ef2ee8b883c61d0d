"""The web application: its sections, what its templates can use, and its pages for errors."""

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from ...errors import (
    OpenClawBootError,
    OpenClawError,
    OpenClawInputError,
    OpenClawNotFoundError,
    OpenClawStoreError,
)
from ...facts.writer import WARNED
from . import boot, erasing, facts, memory, wording, work
from .guards import guard
from .pages import Viewer, here, notices


def create_app(viewer: Viewer, token: str, port: int) -> Flask:
    """Return the application, which answers only requests to that port with that token."""
    app = Flask(__name__)
    app.config["MAX_FORM_MEMORY_SIZE"] = None  # The server limits the whole request.
    app.extensions["viewer"] = viewer
    guard(app, token, port)
    app.before_request(_collect_warnings)
    for section in (work, facts, memory, boot, erasing):
        app.register_blueprint(section.pages)
    app.register_error_handler(OpenClawError, _failed)
    app.register_error_handler(HTTPException, _no_such_page)
    templates = app.jinja_env
    templates.undefined, templates.trim_blocks, templates.lstrip_blocks = (
        StrictUndefined,
        True,
        True,
    )
    templates.filters |= wording.FILTERS
    templates.globals.update(viewer=viewer, token=token, here=here, notices=notices)
    return app


def _collect_warnings() -> None:
    WARNED.set([])


def _failed(error: OpenClawError) -> ResponseReturnValue:
    if isinstance(error, OpenClawStoreError | OpenClawBootError) or isinstance(
        error.__cause__, OpenClawStoreError
    ):
        title, status = "The store cannot be used", 503
    elif isinstance(error, OpenClawNotFoundError):
        title, status = "That is not here", 404
    else:
        title = "That was not done" if request.method == "POST" else "That cannot be shown"
        status = 400 if isinstance(error, OpenClawInputError) else 409
    return _error_page(title, str(error), status)


def _no_such_page(error: HTTPException) -> ResponseReturnValue:
    return _error_page(error.name, error.description or "", error.code or 500)


def _error_page(title: str, reason: str, status: int) -> ResponseReturnValue:
    return render_template("error.html", title=title, reason=reason, status=status), status
