"""Writes the number of a list item or a note in letters, or in Roman or CJK numerals."""

_ROMAN = (
    *((1000, "M"), (900, "CM"), (500, "D"), (400, "CD"), (100, "C"), (90, "XC"), (50, "L")),
    *((40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")),
)
_CJK_DIGITS = "〇一二三四五六七八九"
_LARGEST_IN_LETTERS = 3999


def numeral(number: int, form: str) -> str:
    """Writes it in one of Word's number formats. The rarer ones come out in Arabic digits."""
    if form == "none":
        return ""
    if form.endswith(("Letter", "Roman")) and 0 < number <= _LARGEST_IN_LETTERS:
        rounds, letter = divmod(number - 1, 26)
        text = _roman(number) if form.endswith("Roman") else chr(ord("A") + letter) * (rounds + 1)
        return text.lower() if form.startswith("lower") else text
    is_cjk = "Counting" in form and form.startswith(("chinese", "japanese", "taiwanese"))
    if is_cjk and number < 100:
        tens, ones = divmod(number, 10)
        return _CJK_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _CJK_DIGITS[ones] * (ones > 0)
    return str(number).zfill(2 if form == "decimalZero" else 1)


def _roman(number: int) -> str:
    text = ""
    for worth, letters in _ROMAN:
        times, number = divmod(number, worth)
        text += letters * times
    return text
