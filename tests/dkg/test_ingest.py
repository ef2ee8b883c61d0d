from .conftest import assets


def test_the_node_follows_an_ingested_file(node, machine, tmp_path):
    memory, notes = machine(), tmp_path / "notes.md"
    notes.write_text("# Draft\n- wombat\n- quokka\n")
    memory.ingest(notes)
    memory.flush()
    assert len(assets(node)) == 2

    notes.write_text("# Final\n- quokka\n")
    memory.ingest(notes)
    memory.flush()
    held = str(assets(node))
    assert "Final: quokka" in held and "wombat" not in held and "Draft:" not in held
