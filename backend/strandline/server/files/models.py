from typing import Literal

from sqlalchemy import Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from strandline.server.database import Created
from strandline.server.projects.models import Item

Origin = Literal["upload", "example", "import"]


class File(Item):
    __tablename__ = "file"
    __table_args__ = (Index(None, "project_id", "size"),)

    description: Mapped[str] = mapped_column(default="")
    origin: Mapped[Origin] = mapped_column(Text)
    size: Mapped[int]
    """For an upload under way, the size that was announced."""
    complete: Mapped[bool] = mapped_column(default=False)
    sha256: Mapped[str | None] = mapped_column(index=True)
    """Absent for an imported file, which each run hashes as it finds it."""
    import_path: Mapped[str | None]
    import_modified_ns: Mapped[int | None]
    created: Mapped[Created]
