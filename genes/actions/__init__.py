"""Every change of state. Pages, API, admin, commands and jobs all call these."""
