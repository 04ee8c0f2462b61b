"""The service's time, by the clock that the app was given."""

from datetime import datetime

from flask import current_app

from maskgate.clock import Clock


def now() -> datetime:
    clock: Clock = current_app.extensions["clock"]
    return clock()
