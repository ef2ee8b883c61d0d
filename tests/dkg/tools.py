"""What the existing tools write, built from their published vocabulary."""

from stigmem_openclaw.dkg.rdf import Triple, literal
from stigmem_openclaw.memory.model import artifact_id

WM = "https://ontology.origintrail.io/dkg/wm#"
SCHEMA = "https://schema.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
ASSERTION = "https://ontology.origintrail.io/dkg/1.0#assertionName"


def artifact(content, *, statuses=("draft",), framework="openclaw", asset="artifacts", **more):
    id_ = artifact_id(content)
    record = f"{id_}/provenance"
    triples = [
        Triple(id_, TYPE, f"{WM}WorkingMemoryArtifact"),
        Triple(id_, f"{WM}artifactType", '"plan"'),
        Triple(id_, f"{SCHEMA}name", '"A title"'),
        Triple(id_, f"{SCHEMA}text", literal(content)),
        Triple(id_, f"{SCHEMA}author", "urn:author:owner"),
        Triple(id_, f"{WM}agent", "urn:agent:helper"),
        Triple(id_, f"{WM}provenance", record),
        Triple(id_, ASSERTION, literal(asset)),
        Triple(record, TYPE, f"{WM}ProvenanceRecord"),
        Triple(record, f"{WM}source", '"chat"'),
        Triple(record, f"{WM}sessionId", literal(more.get("session", "unknown"))),
        Triple(record, f"{WM}capturedAt", '"2026-05-01T10:00:00.120Z"'),
        Triple("urn:agent:helper", f"{WM}framework", literal(framework)),
    ]
    for day, status in enumerate(statuses, 1):
        triples.append(Triple(id_, f"{WM}status", literal(status)))
        triples.append(Triple(record, f"{WM}modifiedAt", f'"2026-05-0{day}T10:00:00.120Z"'))
    if "access" in more:
        triples.append(Triple(id_, f"{SCHEMA}accessMode", literal(more["access"])))
    if "parent" in more:
        triples.append(Triple(id_, "http://www.w3.org/ns/prov#wasDerivedFrom", more["parent"]))
    return triples


def quads(triples):
    return [triple._asdict() for triple in triples]
