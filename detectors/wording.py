"""Words that every layer uses in its sentences."""


def counted(count: float, noun: str) -> str:
    """A number with its noun, which is given in the singular.

    >>> counted(1, "fix"), counted(1200, "fix"), counted(0.5, "day")
    ('1 fix', '1,200 fixes', '0.5 days')
    """
    return f"{count:,.12g} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"
