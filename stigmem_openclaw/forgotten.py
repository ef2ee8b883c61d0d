"""The result of erasing something, from working memory or from the shared facts."""

from attrs import frozen


@frozen
class Forgotten:
    """What an erasure removed, and where the text can still be found.

    Attributes:
        erased: The ids of all that is gone, or in a dry run would go. That includes what only
            repeated the text, such as the notes taken from an answer.
        remains: A line for each known copy that is left.
        shared_copy_remains: Whether other agents may still be able to read the text.
    """

    erased: tuple[str, ...] = ()
    remains: tuple[str, ...] = ()
    shared_copy_remains: bool = False

    def __add__(self, other: "Forgotten") -> "Forgotten":
        return Forgotten(
            tuple(dict.fromkeys(self.erased + other.erased)),
            tuple(dict.fromkeys(self.remains + other.remains)),
            self.shared_copy_remains or other.shared_copy_remains,
        )
