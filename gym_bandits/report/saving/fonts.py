"""Small copies of fonts, for writing many PDFs.

For each PDF, Matplotlib parses the whole font to pick out the glyphs used, which takes longer than
drawing the figure. It is quick with a copy that holds little else.
"""

import re
import string
import uuid
from pathlib import Path

from fontTools import subset
from matplotlib.font_manager import FontProperties, findfont

_USUAL = frozenset(string.ascii_letters + string.digits + string.punctuation + " −")
# Latin, Greek and Cyrillic letters, and symbols: no rule of a font joins or reorders these.
_UNJOINED = re.compile("[ -\u02ff\u0370-\u0482\u2010-\u2027\u2070-\u209f\u2100-\u22ff]*")
_TRUETYPE = "head hhea maxp OS/2 hmtx cmap name post glyf loca fpgm prep cvt gasp"


class SmallFonts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[tuple[str, str], Path | None] = {}

    def like(self, font: FontProperties, text: str) -> FontProperties:
        """A font that sets this text as the given one does, but for ligatures such as fi."""
        key = findfont(font), "".join(sorted(_USUAL.union(text)))  # most figures share one copy
        if key not in self._files:
            self._files[key] = self._copy(*key)
        if file := self._files[key]:
            font = font.copy()
            font.set_file(file)
        return font

    def _copy(self, source: str, characters: str) -> Path | None:
        """None if the text needs the font's rules or other fonts, or the font is not TrueType."""
        options = subset.Options(glyph_names=True, legacy_kern=True, layout_features=["kern"])
        options.font_number = getattr(source, "face_index", 0)
        with subset.load_font(source, options) as font:
            known = font.getBestCmap() or {}
            is_whole = "glyf" in font and all(ord(character) in known for character in characters)
            if not (is_whole and _UNJOINED.fullmatch(characters)):
                return None
            # Either table gives the kerning, and the older one is far quicker to read.
            kept = {
                *_TRUETYPE.split(),
                "kern" if "kern" in font else "GPOS",
            }
            options.drop_tables = list({tag.strip() for tag in font.reader.tables} - kept)
            subsetter = subset.Subsetter(options)
            subsetter.populate(text=characters)
            subsetter.subset(font)
            font.save(file := self._folder / f"{uuid.uuid4().hex}.ttf")
        return file
