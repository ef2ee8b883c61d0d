"""The relations that this library writes to a node for its own use. Format 1 stored them too."""

from ..facts.relations import OWN

# On a key's entity: the digest of the payload that the key is reserved for.
RESERVATION = OWN + "claim"
# On a decision's key: the content id of the decision, once it is written.
RECEIPT = OWN + "receipt"
# Under a digest of its name: the payload of a key whose write was erased, and then imported.
ERASED_KEY = OWN + "erased-key"
# On a recipient's index entity, and followed by a digest: a cluster that was sent, or is done.
SENT = OWN + "sent:"
DONE = OWN + "done:"
# Likewise on a sender's: a cluster that may have a reply, or whose reply it has read.
REPLY = OWN + "reply:"
REPLY_READ = OWN + "read:"
# On a cluster's entity, and followed by a number: a lease that is proposed, and what was accepted.
LEASE = OWN + "lease:"
STEP = OWN + "step:"
# On any entity: the labels of one of its facts, or which of them are erased.
NOTE = OWN + "note"
# A promoted artifact's labels, the numbered parts of its text, and its words.
ARTIFACT = OWN + "artifact"
ARTIFACT_PART = OWN + "artifact-part:"
ARTIFACT_WORDS = OWN + "artifact-words"
# Written only to learn the node's time.
CLOCK = OWN + "clock"
