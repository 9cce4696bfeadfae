"""Makes random formulas, each in LaTeX and in Typst."""

import random
import re
from typing import NamedTuple


class Formula(NamedTuple):
    latex: str
    typst: str


def _pairs(text: str) -> list[Formula]:
    """Each line or `;` gives LaTeX, then `@` and Typst. Without `@`, Typst has the same name."""
    entries = (entry.strip().partition("@") for entry in re.split(r"[\n;]", text))
    return [Formula(a.strip(), b.strip() or a.strip().lstrip("\\")) for a, _, b in entries if a]


_LATIN = _pairs(";".join("abcdfghijkmnpqrstuvwxyzABCFGHKLMNPRSTVWXY"))
_LETTERS = _pairs(r"""
    \alpha; \beta; \gamma; \delta; \theta; \lambda; \mu; \pi; \rho; \sigma; \tau; \psi; \omega
    \varphi @ phi; \Gamma; \Delta; \Phi; \Omega; \ell; \infty @ infinity; \nabla; \partial
    \mathbb{R} @ bb(R); \mathbb{Z} @ bb(Z); \mathcal{F} @ cal(F); \mathcal{N} @ cal(N)
    \mathfrak{g} @ frak(g); \mathbf{v} @ bold(upright(v)); \mathbf{A} @ bold(upright(A))
""")
_OPERATORS = _pairs(r"""
    +; +; +; -; -; \cdot @ dot.op; \times; \pm @ plus.minus; \otimes @ times.o; \cup @ union
    \cap @ inter; \circ @ compose; \wedge @ and; \setminus @ without
""")
_RELATIONS = _pairs(r"""
    =; =; =; =; <; \leq @ <=; \geq @ >=; \neq @ !=; \approx; \equiv; \in; \notin @ in.not; \to @ ->
    \subseteq @ subset.eq; \mapsto @ |->; \Rightarrow @ =>; \sim @ tilde.op; \cong @ tilde.equiv
    \longrightarrow @ -->; \ll @ <<; \propto @ prop
""")
# Below, `L` is a letter, `S` a short script, and `E` any expression.
_SCRIPTS = _pairs(r"L; L; L; 2; 1; 0; L+1; L-L; L L; -1; L,L @ L\,L; L_{L} @ L_L; L^{2} @ L^2")
_TERMS = _pairs(r"""
    L; L; L; L L; 2 L; 17; 3.14; L_{S} @ L_(S); L_{S} @ L_(S); L^{S} @ L^(S); L^{S} @ L^(S)
    L_{S}^{S} @ L_(S)^(S); L'; \hat{L} @ hat(L); \bar{L} @ macron(L); \tilde{L} @ tilde(L)
    \vec{L} @ arrow(L); \dot{L} @ dot(L); \overline{L L} @ overline(L L); \sin L @ sin L
    \log_{2} L @ log_2 L; L (L,L) @ L (L\,L); \|L\| @ norm(L); \mathrm{Var}(L) @ op("Var")(L)
""")
_STRUCTURES = _pairs(r"""
    \frac{E}{E} @ frac(E, E); \frac{E}{E} @ frac(E, E); \frac{1}{E} @ frac(1, E)
    \sqrt{E} @ sqrt(E); \sqrt[3]{E} @ root(3, E); \left(E\right)^{S} @ (E)^(S)
    \left[E\right] @ [E]; \left\{E\right\} @ {E}; \left|E\right| @ abs(E); e^{E} @ e^(E)
    \left\langle E\right\rangle @ lr(chevron.l E chevron.r); \binom{L}{L} @ binom(L, L)
    \sum_{L=1}^{S} E @ sum_(L=1)^(S) E; \prod_{L} E @ product_L E
    \int_{S}^{S} E @ integral_(S)^(S) E; \lim_{L\to 0} E @ lim_(L -> 0) E; \max_{L} E @ max_L E
""")
_DISPLAYS = [
    Formula(r"\begin{pmatrix} E & L \\ 0 & E \end{pmatrix}", "mat(E, L; 0, E)"),
    Formula(
        r"\begin{bmatrix} L & 1 & L \\ L & L & 0 \\ 2 & L & L \end{bmatrix}",
        'mat(delim: "[", L, 1, L; L, L, 0; 2, L, L)',
    ),
    Formula(
        r"\begin{cases} E & \text{if } L < 0 \\ E & \text{otherwise} \end{cases}",
        'cases(E quad & "if" L < 0, E quad & "otherwise")',
    ),
]
_ALIGNED = Formula(r"\begin{aligned} E &= E \\ &= E \end{aligned}", r"E &= E \ &= E")
_SLOT = re.compile(r"(?<![A-Za-z\\])[LSE](?![A-Za-z])")
_DEEPEST = 2


class Grammar:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def formula(self, is_displayed: bool) -> Formula:
        chance, depth = self._random.random(), 0 if is_displayed else 1
        if is_displayed and chance < 0.08:
            return self._filled(_ALIGNED, 1)
        left, right = self._expression(depth + 1), self._expression(depth)
        if is_displayed and chance < 0.25:
            right = self._filled(self._random.choice(_DISPLAYS), 1)
        return _joined([left, self._random.choice(_RELATIONS), right])

    def _expression(self, depth: int) -> Formula:
        parts = []
        for _ in range(self._random.choice((1, 1, 2) if depth else (1, 2, 3))):
            is_deep = depth < _DEEPEST and self._random.random() < 0.6
            term = self._random.choice(_STRUCTURES if is_deep else _TERMS)
            parts += [self._random.choice(_OPERATORS), self._filled(term, depth + 1)]
        return _joined(parts[1:])

    def _filled(self, template: Formula, depth: int) -> Formula:
        parts = [self._part(slot, depth) for slot in _SLOT.findall(template.latex)]
        sides = (iter([part[side] for part in parts]) for side in (0, 1))
        filled = (
            _SLOT.sub(lambda _, texts=texts: f" {next(texts)}", pattern)
            for pattern, texts in zip(template, sides, strict=True)
        )
        latex, typst = filled
        return Formula(latex, re.sub(r"(?<=[_^]) ", "", typst))

    def _part(self, slot: str, depth: int) -> Formula:
        if slot == "L":
            return self._random.choice(_LATIN if self._random.random() < 0.7 else _LETTERS)
        if slot == "S":
            return self._filled(self._random.choice(_SCRIPTS), depth)
        return self._expression(depth)


def _joined(parts: list[Formula]) -> Formula:
    return Formula(*map(" ".join, zip(*parts, strict=True)))
