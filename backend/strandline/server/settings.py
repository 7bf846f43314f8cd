"""Settings come from command-line flags, then `STRANDLINE_*` variables, then one TOML file."""

import difflib
import json
import os
import textwrap
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from strandline.contract.errors import InputError

GB = 10**9
LOOPBACK = ("127.0.0.1", "localhost", "::1")
SETTINGS_FILE = "settings.toml"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STRANDLINE_", env_ignore_empty=True, allow_inf_nan=False)

    data_dir: Path = Field(
        default_factory=lambda: user_data_path("strandline"),
        description="The folder for files and results. The server and all workers must see the same one.",
    )
    database_url: str | None = Field(
        None,
        pattern=r"^(postgres(ql)?(\+psycopg)?://|sqlite:///)",
        description="PostgreSQL, as postgresql://user:password@host/name. Unset: SQLite in the data folder.",
    )
    broker_url: str | None = Field(
        None,
        pattern=r"^(rediss?|redis\+socket)://",
        description="Redis, as redis://host:6379/0; runs then need `strandline worker`. Unset: the server runs them.",
    )
    host: str = Field("127.0.0.1", description="The address to listen on. Any but loopback needs `public_url`.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 picks a free one.")
    public_url: str | None = Field(
        None, description="The address that people type, such as https://strandline.example.org, with no path."
    )
    trusted_proxies: str = Field(
        "127.0.0.1", description="Comma-separated addresses or networks whose X-Forwarded-For header is believed."
    )
    slots: int | None = Field(
        None, ge=1, description="Runs that one worker does at a time. Unset: one for every four cores, at least two."
    )
    threads: int | None = Field(
        None, ge=1, description="Threads for each run. Unset: the cores, shared among the runs under way at its start."
    )
    cluster: str | None = Field(
        None, description="A Dask scheduler's address or scheduler file. Its workers must see the data folder."
    )
    memory_gb: float | None = Field(
        None, gt=0, description="Memory for all the runs of one worker. Unset: 80% of the machine's or container's."
    )
    run_memory_gb: float | None = Field(
        None, gt=0, description="A run that needs more memory than this is stopped. Unset: `memory_gb`."
    )
    run_hours: float = Field(24, gt=0, description="A run that takes longer than this is stopped.")
    run_niceness: int = Field(
        5, ge=0, le=19, description="How far runs yield to other work, as for `nice`. It keeps pages quick."
    )
    quota_gb: float | None = Field(
        None, gt=0, description="Storage for each person's uploads and results, trash included. Unset: no limit."
    )
    upload_gb: float = Field(500, gt=0, description="The largest file that can be uploaded.")
    reserve_gb: float = Field(
        0.5, ge=0, description="Disk space kept free for the database: uploads and runs stop before they use it."
    )
    import_folders: Annotated[list[Path], NoDecode] = Field(
        [], description="Folders on the server whose files everyone may import. In a variable, join them with colons."
    )
    trash_days: float = Field(30, ge=0, le=36500, description="Days for which deleted things can be restored.")
    lease_seconds: float = Field(60, ge=1, description="A silent worker's runs go to another after this long.")
    precompile: bool = Field(True, description="Compile the analyses in the background at start, at low priority.")
    log_format: Literal["text", "json"] = Field(
        "text", description="`text` logs runs and faults; `json` also logs each request, one object a line."
    )
    metrics_token: str | None = Field(
        None, min_length=16, description="A bearer token that opens /api/v1/metrics and nothing else."
    )
    oidc_client_id: str | None = Field(None, description="This server's client id at the sign-in provider.")
    oidc_client_secret: str | None = Field(None, description="The secret that goes with `oidc_client_id`.")
    oidc_issuer: str | None = Field(
        None, description="An OpenID Connect provider, such as https://login.example.org. Unset: no single sign-on."
    )
    oidc_name: str = Field("your institution", description='Ends the label of the button "Sign in with ...".')
    oidc_domains: Annotated[list[str], NoDecode] = Field(
        [], description="People with a verified address at one of these domains may join. In a variable, use commas."
    )
    oidc_groups: Annotated[list[str], NoDecode] = Field(
        [], description="Members of one of these groups at the provider may join. In a variable, use commas."
    )
    oidc_groups_claim: str = Field("groups", description="The claim in which the provider lists a person's groups.")
    oidc_scopes: str = Field(
        "openid email profile",
        pattern=r"(^| )openid( |$)",
        description="The scopes to ask for, with openid among them. Some providers tell groups only for one more.",
    )

    def address(self, port: int) -> str:
        return self.public_url or f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{port}"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return _expanded(folder).resolve()

    @field_validator("import_folders", mode="before")
    @classmethod
    def _split(cls, folders: Any) -> Any:
        return folders.split(os.pathsep) if isinstance(folders, str) else folders

    @field_validator("import_folders")
    @classmethod
    def _real(cls, folders: list[Path]) -> list[Path]:
        if not all(_expanded(folder).is_absolute() for folder in folders):
            raise ValueError("each folder needs its full path")
        return [_expanded(folder).resolve() for folder in folders]

    @field_validator("oidc_domains", "oidc_groups", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names

    @field_validator("oidc_domains")
    @classmethod
    def _domains(cls, domains: list[str]) -> list[str]:
        return [domain.strip().lower().removeprefix("@") for domain in domains]

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, url: str | None, others: ValidationInfo) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if not parts.hostname or parts.scheme not in (("http", "https") if parts.hostname in LOOPBACK else ("https",)):
            raise ValueError("it must start with https://")
        if not (others.data.get("oidc_client_id") and others.data.get("oidc_client_secret")):
            raise ValueError("it needs oidc_client_id and oidc_client_secret too")
        return url.removesuffix("/.well-known/openid-configuration").rstrip("/")

    @field_validator("database_url", "broker_url", "public_url", "oidc_issuer")
    @classmethod
    def _well_formed(cls, url: str | None) -> str | None:
        try:
            _ = urlsplit(url or "").port
        except ValueError:
            raise ValueError("its host or port is malformed; in a password, write / ? # as %2F %3F %23") from None
        return url

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.lower())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError("it should be like https://strandline.example.org, with no path")
        return f"{parts.scheme}://{parts.netloc}".removesuffix(":443" if parts.scheme == "https" else ":80")


def _expanded(folder: Path) -> Path:
    try:
        return folder.expanduser()
    except RuntimeError:
        raise ValueError("it starts with ~, but names no home folder") from None


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """The file is `config`, else the one that STRANDLINE_CONFIG names, else settings.toml in the data folder."""
    given = {name: value for name, value in flags.items() if value is not None}
    named = config or os.environ.get("STRANDLINE_CONFIG")
    try:
        # Only the folder counts here: the issuer may be in a variable, and its secret in the file.
        path = Path(named) if named else Settings(**given | {"oidc_issuer": None}).data_dir / SETTINGS_FILE
        in_file = _read(path) if named or path.exists() else {}
        return Settings(**in_file | EnvSettingsSource(Settings)() | given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        # The value is left out: it may hold a password.
        message = f"The setting {name} is wrong: {first['msg'].removeprefix('Value error, ')}."
        raise InputError(message, code="bad-setting", hint=Settings.model_fields[name].description) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The settings cannot be read: {error}.", code="bad-setting", source=str(path)) from None
    for name in values.keys() - Settings.model_fields.keys():
        close = difflib.get_close_matches(name, Settings.model_fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else None
        raise InputError(f"There is no setting {name!r}.", code="bad-setting", source=str(path), hint=hint)
    return values


def settings_template() -> str:
    """Every setting, commented out at its default."""
    blocks = ["# Strandline's settings. Remove the # before a setting to change it, then restart."]
    for name, field in Settings.model_fields.items():
        if name != "data_dir":
            default = "" if field.default is None else f" {json.dumps(field.default)}"
            lines = [*textwrap.wrap(field.description or "", 100), f"{name} ={default}"]
            blocks.append("\n".join(f"# {line}" for line in lines))
    return "\n\n".join(blocks) + "\n"
