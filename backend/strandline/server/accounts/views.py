"""People as the API shows them."""

from strandline.server.schema import View


class Person(View):
    id: str
    username: str
    name: str
