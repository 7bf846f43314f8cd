from tests.server.fixtures import database, postgres  # noqa: F401
from tests.support import small_disk  # noqa: F401
