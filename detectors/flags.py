"""The QARTOD flag scale, and the values that loggers write in place of a reading."""

from typing import Final

PASSED: Final = 1
NOT_EVALUATED: Final = 2
REVIEW: Final = 3
GROSS_ERROR: Final = 4
MISSING: Final = 9

FLAG_NAMES: Final = {
    PASSED: "passed",
    NOT_EVALUATED: "not evaluated",
    REVIEW: "for review",
    GROSS_ERROR: "gross error",
    MISSING: "missing",
}

# Some of these are also possible readings (an elevation of 999.9 m), so a match alone proves nothing.
NO_DATA_CODES: Final = (
    -99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0,
    999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0,
    -6999.0, 6999.0, -7999.0, 7999.0, -32768.0, 32767.0, 65535.0,
)  # fmt: skip
