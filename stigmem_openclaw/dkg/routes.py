"""The two generations of asset routes. `{}` stands for the name of an asset or the id of a job."""

from attrs import frozen


@frozen
class Routes:
    name: str
    create: str
    write: str
    read: str
    read_method: str
    discard: str
    share: str
    share_async: str
    job: str
    history: str


CURRENT = Routes(
    name="knowledge-assets",
    create="/api/knowledge-assets",
    write="/api/knowledge-assets/{}/wm/write",
    read="/api/knowledge-assets/{}/wm/quads",
    read_method="GET",
    discard="/api/knowledge-assets/{}/wm/discard",
    share="/api/knowledge-assets/{}/swm/share",
    share_async="/api/knowledge-assets/{}/swm/share-async",
    job="/api/knowledge-assets/swm/share-jobs/{}",
    history="/api/knowledge-assets/{}",
)
LEGACY = Routes(
    name="legacy",
    create="/api/assertion/create",
    write="/api/assertion/{}/write",
    read="/api/assertion/{}/query",
    read_method="POST",
    discard="/api/assertion/{}/discard",
    share="/api/assertion/{}/promote",
    share_async="/api/assertion/{}/promote-async",
    job="/api/assertion/promote-async/{}",
    history="/api/assertion/{}/history",
)
