"""Puts odd values into one input at a time, so that each gets past the checks of the others."""

import traceback

TEXTS = [
    *("", " ", "\0", "\ud800", "é🧬\u2028\u202e", "a\r\nb", "%s {0} {{ a", "../..", "*?[(\\"),
    *("-1", "0", "1.5", "²", "NaN", "1e999", "9" * 19, "9" * 5000, "true", "null", "[]"),
    *("0001-01-01", "9999-12-31T23:59:59-23:00", "http://[", "http://xn--/", "a=b"),
    *('{"a": 1}', "x" * 300, "[" * 5000),
]
JSON_VALUES = [None, True, -1, 2**31, 2**63, 1e308, [], [None], [[]], {}, {"\0": "\ud800"}]


def trials(inputs):
    return [
        (each, value)
        for each in inputs
        for value in TEXTS + JSON_VALUES * (each.place[0] == "body")
    ]


def faults_in(trials):
    """For each input that met a bug: one such value, and where the bug is."""
    faults = {}
    for each, value in trials:
        try:
            each.request.send(each.encoded(value))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            where = f"{ours.filename}:{ours.lineno}"
            faults[str(each), where] = f"{each} = {value!a:.40}: {error!a:.150} at {where}"
    return list(faults.values())
