"""One call of a hook."""

from ..coding.hooks import main
from . import HOST

if __name__ == "__main__":
    main(HOST)
