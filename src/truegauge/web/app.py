"""The review server's addresses, and who may use them."""

from datetime import datetime
from typing import Any

from flask import Blueprint, Flask, Response, abort, redirect, request
from werkzeug import Response as Answer

from truegauge.archive import matters
from truegauge.archive.series import KINDS
from truegauge.detectors.errors import InputError
from truegauge.readers.period import INSTANT, period_of
from truegauge.report.packing import pack, plotting_library
from truegauge.report.templating import template
from truegauge.web.access import ArchiveBusy, SiteAccess

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page states the rest of its policy itself
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(access: SiteAccess, token: str) -> Flask:
    """Every address begins with the token. A cookie would also be sent to other programs' ports on this machine."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=100_000)
    app.register_blueprint(_views(access), url_prefix=f"/{token}/<any({', '.join(KINDS)}):kind>")

    @app.get(f"/{token}/")
    def first_page() -> Answer:
        return redirect(f"/{token}/{access.kinds()[0].kind}/")

    @app.before_request
    def refuse_other_origins() -> None:
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
        if origin not in (None, request.host_url.rstrip("/")) or site not in (None, "none", "same-origin"):
            abort(403)

    @app.after_request
    def seal(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(403)
    @app.errorhandler(404)
    def refuse(_: Exception) -> Response:
        return _text("Open the whole address that `truegauge web` printed.", 403)

    @app.errorhandler(InputError)
    def explain_input(error: InputError) -> Response:
        return _text(str(error), 400)

    @app.errorhandler(ArchiveBusy)
    def ask_to_wait(_: ArchiveBusy) -> Response:
        return Response(template("busy.html").render(), 503, {"Retry-After": "2"})

    return app


def _views(access: SiteAccess) -> Blueprint:
    views = Blueprint("views", __name__)

    @views.get("/")
    def page(kind: str) -> str:
        return access.page(KINDS[kind])

    @views.get("/library")
    def library(kind: str) -> Response:
        return _text(plotting_library().packed)

    @views.get("/figures")
    def figures(kind: str) -> Response:
        with access.report(KINDS[kind]) as report:
            return _text(pack(report.figures()))

    @views.get("/subject")
    def subject(kind: str) -> Response:
        with access.report(KINDS[kind]) as report:
            return _text(pack(report.subject(request.args["name"])))

    @views.get("/series")
    def series(kind: str) -> Response:
        wanted = [each.partition(":")[::2] for each in request.args.getlist("of")]
        with access.report(KINDS[kind]) as report:
            bounds = period_of(request.args.get("from"), request.args.get("to"), report.site.timezone)
            return _text(pack(report.series(wanted, *bounds)))

    @views.get("/state")
    def state(kind: str) -> dict[str, Any]:
        return access.state()

    @views.post("/decisions")
    def decide(kind: str) -> dict[str, str]:
        receipt = access.submit(_request_in(request.get_json()))
        return {"state": receipt.state, "message": receipt.message}

    @views.delete("/refusals/<refusal>")
    def dismiss(kind: str, refusal: str) -> dict[str, Any]:
        access.dismiss(refusal)
        return access.state()

    return views


def _request_in(sent: Any) -> matters.Request:
    """The page gives times as a person reads or types them, on the clock of the zone that it names."""
    try:
        start, after = period_of(sent.get("start"), sent.get("end"), sent.pop("timezone", "UTC"))
        end = after and after - INSTANT
        for moment in filter(None, (start, end)):
            _refuse_repeated_hour(moment)
        return matters.Request.of(**sent | {"start": start, "end": end})
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(str(error)) from None


def _refuse_repeated_hour(moment: datetime) -> None:
    first, second = (moment.replace(fold=fold).isoformat(" ", "minutes") for fold in (0, 1))
    if first != second:
        raise InputError(f"The clocks were changed at that time. Write either {first} or {second}.")


def _text(text: str, status: int = 200) -> Response:
    return Response(text, status, mimetype="text/plain")
