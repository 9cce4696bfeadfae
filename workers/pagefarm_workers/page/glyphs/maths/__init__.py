"""Reads a page's formulas as LaTeX, from the font and the exact place of each glyph.

`fonts` and `symbols` say what each glyph is. `pieces` joins those that draw one sign, and
`structures` builds fractions, roots and the like, from the inside out. `rows` then threads all onto
baselines, `spans` and `displays` tell the formulas from the prose, and `verification` checks them.
`formulas` runs these steps.
"""
