"""The `model` command."""

from ..errors import OpenClawInputError
from ..meaning import installed
from ..text.fence import inline
from .command import Args, Command, argument, connect, report
from .progress import progress_bar


def _model(args: Args) -> None:
    if args.action == "remove":
        if args.folder:
            raise OpenClawInputError("remove takes no folder")
        was_there = installed.remove()
        said = "Removed the model: search goes by words." if was_there else "No model is installed."
        report(args, {"removed": was_there}, said)
        return
    model = installed.install(args.folder)
    with connect() as adapter, progress_bar() as progress:
        count = adapter.catch_up(progress=progress)
    said = (
        f"Installed {model.name}, and embedded {count:,} item(s). Search now goes by meaning too."
    )
    report(
        args, {"model": model.name, "folder": str(model.folder), "embedded": count}, inline(said)
    )


COMMANDS = {
    "model": Command(
        _model,
        "install",
        [
            argument("action", choices=["install", "remove"]),
            argument(
                "folder",
                nargs="?",
                metavar="FOLDER",
                help=f"an ONNX model with its tokenizer.json; default: fetch {installed.HUB_MODEL}",
            ),
        ],
    )
}
