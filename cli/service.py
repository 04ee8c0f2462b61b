"""How a command gets at the service's data."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager

import click
from pydantic import ValidationError
from sqlalchemy.exc import DatabaseError

from app import create_app
from core.actors import Actor, act_as
from core.database import db
from core.permissions import Role
from core.problems import Problem
from core.settings import Settings, load_settings
from maskgate.clock import Clock, utc_now


@contextmanager
def service_context(settings: Settings | None = None, clock: Clock = utc_now) -> Iterator[Actor]:
    """An app context on the migrated database. Whoever can read the secrets file acts as an admin."""
    with (
        explained_database_errors(),
        create_app(settings or load_settings(), clock, run_jobs=False).app_context(),
    ):
        actor = Actor("cli", _login_name(), Role.ADMIN)
        act_as(actor)
        try:
            yield actor
        except ValidationError as error:
            raise Problem.from_validation(error) from None
        finally:
            db.session.close()
            db.engine.dispose()


def existing_install() -> Settings:
    """For commands that would look successful on the empty install that a mistyped folder gives."""
    settings = load_settings()
    if not settings.secrets_path.exists():
        raise click.ClickException(f"There is no install here: {settings.secrets_path} does not exist.")
    return settings


@contextmanager
def explained_database_errors() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        cause = str(error.orig).partition("\n")[0]
        raise click.ClickException(f"The database cannot be used: {cause}") from None


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "unknown"
