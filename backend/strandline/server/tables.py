"""Every table, for migrations and backups."""

from strandline.server.accounts.models import Account, Credential, Identity
from strandline.server.database import Base
from strandline.server.files.models import File
from strandline.server.pairing import Installation
from strandline.server.projects.models import Membership, Project
from strandline.server.runs.models import Run, RunInput, WorkerRecord

__all__ = [
    "Account",
    "Base",
    "Credential",
    "File",
    "Identity",
    "Installation",
    "Membership",
    "Project",
    "Run",
    "RunInput",
    "WorkerRecord",
]
