"""Random formulas, typeset in several families of fonts, with exact truth."""
