"""From a string to glyphs in lines, and from glyphs to texels."""
