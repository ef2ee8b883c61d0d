"""The triple store, and the wire form of its terms."""

import pyoxigraph as ox

STRING = "http://www.w3.org/2001/XMLSchema#string"
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class Refusal(Exception):
    """A reply other than success."""

    def __init__(self, status, error, **more):
        super().__init__(error)
        self.status = status
        self.body = {"error": error, **more}


def spell(term):
    if isinstance(term, ox.BlankNode):
        return str(term)
    if not isinstance(term, ox.Literal):
        return term.value
    quoted = f'"{term.value.translate(ESCAPES)}"'
    if term.language:
        return f"{quoted}@{term.language}"
    return quoted if term.datatype.value == STRING else f"{quoted}^^<{term.datatype.value}>"


def wire(triple):
    return {
        "subject": spell(triple.subject),
        "predicate": spell(triple.predicate),
        "object": spell(triple.object),
        "graph": "",
    }


def quad(subject, predicate, term):
    return {"subject": subject, "predicate": predicate, "object": term}


def line(item, graph):
    term = item["object"] if item["object"].startswith('"') else f"<{item['object']}>"
    return f"<{item['subject']}> <{item['predicate']}> {term} <{graph}> ."


class Store:
    def __init__(self):
        self.engine = ox.Store()

    def add(self, graph, quads):
        """Add all of the quads or none. A bad term raises SyntaxError."""
        text = "\n".join(line(item, graph) for item in quads)
        self.engine.extend(list(ox.parse(text, ox.RdfFormat.N_QUADS)))

    def held(self, graph, subject=None):
        subject = subject and ox.NamedNode(subject)
        return list(self.engine.quads_for_pattern(subject, None, None, ox.NamedNode(graph)))

    def read(self, graph):
        return [wire(found) for found in self.held(graph)]

    def remove(self, quads):
        for found in quads:
            self.engine.remove(found)

    def drop(self, graph):
        self.engine.remove_graph(ox.NamedNode(graph))

    def graphs(self, prefix):
        return [name.value for name in self.engine.named_graphs() if name.value.startswith(prefix)]

    def query(self, text):
        if "service" in text.lower():
            raise Refusal(400, "The stand-in never calls another server")
        result = self.engine.query(text)
        if isinstance(result, ox.QueryBoolean):
            return {"bindings": [{"result": str(bool(result)).lower()}]}
        if isinstance(result, ox.QueryTriples):
            quads = [wire(triple) for triple in result]
            return {"bindings": []} | ({"quads": quads} if quads else {})
        names = [variable.value for variable in result.variables]
        rows = [{name: row[name] for name in names} for row in result]
        return {
            "bindings": [
                {name: spell(term) for name, term in row.items() if term is not None}
                for row in rows
            ]
        }
