"""Every setting, read from the environment. docs/settings.md is generated from the descriptions here."""

from functools import lru_cache
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from core.secrets_file import Purpose, read_secrets
from maskgate.errors import MaskgateError, WrongKey
from maskgate.sealing import Keyring

HTMX_CDN_URL = "https://cdn.jsdelivr.net/npm/htmx.org@4.0.2/dist/htmx.min.js"
MEBIBYTE = 1024 * 1024
_POSTGRES_SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")


class InvalidSettings(MaskgateError):
    """A setting cannot be used. The message names it and never quotes it."""


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an http:// or https:// address")
    return url.rstrip("/")


def _check_networks(networks: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(each if each == "*" else str(ip_network(each)) for each in networks)
    except ValueError:
        raise ValueError("must list IP addresses or networks, such as 10.0.0.0/8") from None


def _check_database_url(url: SecretStr | None) -> SecretStr | None:
    if url and not url.get_secret_value().startswith(("sqlite:///", *_POSTGRES_SCHEMES)):
        raise ValueError("must start with sqlite:/// or postgresql://")
    return url


def _blank_is_unset(value: object) -> object:
    return value or None


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
Url = Annotated[str, AfterValidator(_check_url)]
OptionalUrl = Annotated[Url | None, BeforeValidator(_blank_is_unset)]
OptionalSecret = Annotated[SecretStr | None, BeforeValidator(_blank_is_unset)]
DatabaseUrl = Annotated[OptionalSecret, AfterValidator(_check_database_url)]


class UpstreamSettings(BaseModel, extra="forbid"):
    kind: Literal["openai", "anthropic", "azure", "ollama", "vllm"]
    base_url: Url
    api_key: SecretStr | None = None
    models: tuple[str, ...]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MASKGATE_", frozen=True, hide_input_in_errors=True, validate_by_name=True
    )

    # Data and keys
    data_dir: Annotated[Path, AfterValidator(Path.absolute)] = Field(
        default=Path("maskgate-data"), description="The folder for SQLite files, secrets and checkpoints."
    )
    database_url: DatabaseUrl = Field(
        default=None,
        description="The service's database: `postgresql://…`, or `maskgate.db` in the data folder.",
    )
    secrets_file: Path | None = Field(
        default=None, description="Where the generated secrets are, if not `secrets.json` in the data folder."
    )
    pii_map_encryption_key: SecretStr | None = Field(
        default=None,
        validation_alias="PII_MAP_ENCRYPTION_KEY",
        description="Encrypts conversation maps. Wins over the generated key; empty means no key, so replies "
        "stay masked. List several with commas, newest first.",
    )
    value_hash: Literal["hmac", "sha256"] = Field(
        default="hmac",
        description="`sha256` records plain, guessable hashes, and hides hashes from auditors.",
    )
    profile: Literal["fast", "balanced", "accurate"] = Field(
        default="balanced", description="Detection: `fast`, `balanced` or `accurate`."
    )

    # Web
    public_url: OptionalUrl = Field(
        default=None,
        description="The address that people use. With `https://`, cookies are secure and HSTS is sent.",
    )
    allowed_hosts: CommaList = Field(
        default=(),
        description="Host names that the service answers to, besides `localhost`, IP addresses and the "
        "public URL's. `.example.org` covers subdomains; `*` covers all.",
    )
    trusted_proxies: Annotated[CommaList, AfterValidator(_check_networks)] = Field(
        default=(),
        description="Addresses or networks whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed.",
    )
    htmx_url: str = Field(
        default=HTMX_CDN_URL,
        description="Where browsers get htmx 4.0.2. Empty turns it off; every page still works.",
    )
    max_body_bytes: int = Field(
        default=32 * MEBIBYTE, gt=0, description="The largest body that the service reads."
    )

    # Sign-in
    sign_in_idle_minutes: int = Field(
        default=30, ge=1, le=10_080, description="An unused sign-in ends after this."
    )
    sign_in_max_hours: int = Field(default=12, ge=1, le=720, description="Any sign-in ends after this.")
    require_totp: bool = Field(
        default=False, description="Everyone with a password must use two-step sign-in."
    )
    oidc_issuer: str = Field(
        default="", description="Turns single sign-on on: the provider's issuer URL, exactly."
    )
    oidc_client_id: str = Field(default="", description="Maskgate's client id at the provider.")
    oidc_client_secret: OptionalSecret = Field(
        default=None, description="Its secret, unless it is a public client."
    )
    oidc_scopes: str = Field(default="openid email profile", description="The scopes to ask for.")
    oidc_name_claim: str = Field(default="email", description="The claim that names a new user.")
    oidc_role_claim: str = Field(
        default="groups", description="The claim with roles. Dots reach into nested claims."
    )
    oidc_admin_values: CommaList = Field(default=(), description="Values of that claim that make an admin.")
    oidc_auditor_values: CommaList = Field(
        default=(), description="Values of that claim that make an auditor."
    )

    # Audit
    phone_regions: CommaList = Field(
        default=("US",),
        description="Countries whose numbers a lookup or erasure knows without their country code.",
    )
    checkpoint_dir: Path | None = Field(
        default=None, description="Where signed checkpoints go, if not `checkpoints` in the data folder."
    )

    # Gateway
    url: OptionalUrl = Field(default=None, description="The service that `maskgate gateway` follows.")
    key: OptionalSecret = Field(default=None, description="The gateway key for that service.")
    gateway_store_url: DatabaseUrl = Field(
        default=None,
        description="Maps and outbox: `postgresql://…`, or `gateway/gateway.db` in the data folder.",
    )
    gateway_outbox_key: OptionalSecret = Field(
        default=None,
        description="Encrypts the outbox, if not a generated key. Give hosts that share a store the same "
        "one, so that they deliver a lost host's events.",
    )
    openai_base_url: Url = Field(
        default="https://api.openai.com/v1", description="Any OpenAI-compatible provider."
    )
    openai_api_key: OptionalSecret = Field(default=None, description="That provider's key.")
    anthropic_base_url: Url = Field(
        default="https://api.anthropic.com", description="The Anthropic provider."
    )
    anthropic_api_key: OptionalSecret = Field(default=None, description="That provider's key.")
    upstreams: dict[str, UpstreamSettings] = Field(
        default={},
        description="More providers by name, as JSON: `kind`, `base_url`, `api_key` and `models` globs.",
    )
    upstream_connect_timeout: float = Field(default=10, gt=0, description="Seconds to wait for a connection.")
    upstream_read_timeout: float = Field(
        default=600, gt=0, description="Seconds that a provider may stay silent."
    )
    gateway_client_timeout: float = Field(
        default=60,
        gt=0,
        description="Seconds that a caller may stall while it sends a body or reads a stream.",
    )
    gateway_max_body_bytes: int = Field(
        default=32 * MEBIBYTE, gt=0, description="The largest request to mask."
    )
    gateway_max_depth: int = Field(default=100, gt=0, description="The deepest nesting of a request's JSON.")
    gateway_shutdown_seconds: int = Field(
        default=60, ge=0, description="How long streams get to finish on a stop."
    )

    # Operations
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="`debug` adds a line per request. No level logs personal data."
    )
    log_format: Literal["auto", "json", "text"] = Field(
        default="auto", description="`json` or `text`. `auto` is text on a terminal and JSON elsewhere."
    )
    metrics_token: OptionalSecret = Field(
        default=None, description="Turns `/metrics` on, for this bearer token."
    )

    @property
    def secrets_path(self) -> Path:
        return self.secrets_file or _secrets_in(self.data_dir)

    @property
    def checkpoint_path(self) -> Path:
        return self.checkpoint_dir or self.data_dir / "checkpoints"

    @property
    def gateway_state_dir(self) -> Path:
        return self.data_dir / "gateway"

    @property
    def service_database_url(self) -> str:
        return _database_url(self.database_url, self.data_dir / "maskgate.db")

    @property
    def store_url(self) -> str:
        return _database_url(self.gateway_store_url, self.gateway_state_dir / "gateway.db")

    @property
    def store_file(self) -> Path | None:
        """The gateway's store, unless it is on PostgreSQL."""
        return (
            Path(self.store_url.removeprefix("sqlite:///")) if self.store_url.startswith("sqlite:") else None
        )

    @property
    def map_key(self) -> str | None:
        """The map secrets, newest first with commas between them. Nothing is generated here."""
        if self.pii_map_encryption_key is not None:
            return self.pii_map_encryption_key.get_secret_value().strip() or None
        return self._generated(Purpose.MAPS)

    @property
    def outbox_key(self) -> str | None:
        given = self.gateway_outbox_key
        return given.get_secret_value() if given else self._generated(Purpose.OUTBOX)

    def map_keyring(self) -> Keyring | None:
        return Keyring(key) if (key := self.map_key) else None

    def _generated(self, purpose: Purpose) -> str | None:
        try:
            return ",".join(read_secrets(self.secrets_path).of(purpose))
        except WrongKey:
            if self.secrets_path.exists():
                raise
            return None


@lru_cache(maxsize=8)  # asked twice in every gateway request, and joining paths is slow
def _secrets_in(data_dir: Path) -> Path:
    return data_dir / "secrets.json"


def variable_name(field: str) -> str:
    return field.upper() if field.lower() == "pii_map_encryption_key" else f"MASKGATE_{field.upper()}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{variable_name(str(fault['loc'][0]))}: {fault['msg']}." for fault in error.errors())
        raise InvalidSettings(" ".join(faults).replace("Value error, ", "")) from None
    except SettingsError:
        raise InvalidSettings("MASKGATE_UPSTREAMS is not valid JSON.") from None


def _database_url(url: SecretStr | None, default_file: Path) -> str:
    if url is None:
        return f"sqlite:///{default_file}"
    scheme, _, rest = url.get_secret_value().partition("://")
    if scheme == "sqlite":
        return f"sqlite:///{Path(rest.removeprefix('/')).absolute()}"
    return f"postgresql+psycopg://{rest}"
