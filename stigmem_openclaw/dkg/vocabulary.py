"""The names under which items are stored. All but `OWN` are those of the existing tools."""

import os
import re

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
DATE_TIME = "http://www.w3.org/2001/XMLSchema#dateTime"
WM = "https://ontology.origintrail.io/dkg/wm#"
DKG = "https://ontology.origintrail.io/dkg/1.0#"
SCHEMA = "https://schema.org/"
DERIVED_FROM = "http://www.w3.org/ns/prov#wasDerivedFrom"
# A node describes turns with schema.org over http, and the artifact tools use https.
TURN_SCHEMA = "http://schema.org/"
SOURCE_FILE = "http://dkg.io/ontology/sourceFile"
OWN = "urn:stigmem-openclaw:"

ARTIFACT = f"{WM}WorkingMemoryArtifact"
TURN = f"{TURN_SCHEMA}ConversationTurn"
UNKNOWN = "unknown"

# Fields of `Provenance`, and their predicates on the provenance record.
DETAILS = {
    "source": f"{WM}source",
    "conversation": f"{WM}sessionId",
    "thread": f"{WM}conversationId",
    "project": f"{WM}workspaceProject",
    "framework": f"{WM}agentFramework",
    "sub_agent": f"{WM}subAgentId",
    "parent_task": f"{WM}parentTaskId",
    "role": f"{WM}agentRole",
}
LISTS = {"tool_calls": f"{WM}toolCall", "files": f"{WM}filePath"}

# No route lists assets and some builds hide Working Memory from SPARQL, so one asset lists them.
INDEX_ASSET = "stigmem-openclaw-index"
INDEX = f"{OWN}index"
LISTED = f"{OWN}asset"
# An asset's name and the time at which it was discarded for good, for other machines to see.
WITHDRAWN = f"{OWN}withdrawn"
# The one asset of the existing tools.
TOOLS_ASSET = "artifacts"
_STAGE, _STAGE_BYTES = "-shared-", 12


def new_stage(assertion_name: str) -> str:
    """Name an asset that exists only to be shared."""
    return f"{assertion_name}{_STAGE}{os.urandom(_STAGE_BYTES).hex()}"


def is_stage(asset: str) -> bool:
    """Whether `new_stage` made this name. A working copy's ends in a digest of another length."""
    return bool(re.fullmatch(f".+{_STAGE}[0-9a-f]{{{2 * _STAGE_BYTES}}}", asset))


def local_name(predicate: str) -> str:
    return predicate.replace("#", ":").replace("/", ":").rpartition(":")[2]


def part_count(predicate: str) -> str:
    """Return the predicate that says how many literals a long text was split into."""
    return f"{OWN}{local_name(predicate)}Parts"


def part(subject: str, predicate: str, number: int) -> str:
    """Return the subject that holds a later part of a long text, counting from 1."""
    return f"{subject}/{local_name(predicate)}/{number}"
