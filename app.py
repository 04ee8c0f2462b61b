"""The Flask app and its wiring: dashboard, API and feed. `maskgate serve` adds the gateway beside it."""

from flask import Flask

import accounts.wiring
import audit.wiring
import policy.wiring
from core import openapi
from core.access import guard_routes
from core.database import connect_database
from core.error_responses import handle_errors
from core.jobs import start_jobs
from core.keys import prepare_keys
from core.logs import configure_logs
from core.monitoring import monitor
from core.pages import prepare_pages
from core.schema import migrate
from core.settings import Settings, load_settings
from core.web_security import secure_app
from gateway.reachability import check_upstreams
from maskgate.clock import Clock, utc_now
from policy.audit_port import AuditPort


def create_app(settings: Settings | None = None, clock: Clock = utc_now, run_jobs: bool = True) -> Flask:
    if settings is None:  # run by `flask` or another WSGI server, so the process is ours
        settings = load_settings()
        configure_logs(settings)
    app = connected_app(settings, clock)
    with app.app_context():
        migrate()
        prepare_keys()

    monitor(app)
    secure_app(app, settings)
    guard_routes(app)
    handle_errors(app)
    prepare_pages(app)
    app.register_blueprint(openapi.blueprint)
    audit.wiring.register(app, AuditPort())
    accounts.wiring.register(app)
    policy.wiring.register(app, check_upstreams)

    if run_jobs:
        start_jobs(app)
    return app


def connected_app(settings: Settings, clock: Clock = utc_now) -> Flask:
    """Settings and database alone, for the commands that must work while an install is broken."""
    app = Flask(__name__)
    app.extensions.update(settings=settings, clock=clock)
    connect_database(app, settings)
    return app
