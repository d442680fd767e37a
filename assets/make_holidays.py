#!/usr/bin/env python3
"""Writes holidays.tsv.gz from the `holidays` package (MIT licence): pip install holidays

A line holds a place's code, a holiday's English name, and its dates: the first as days since 1970,
and each later one as days since the one before.
"""
import gzip
import re
from collections import defaultdict
from datetime import date
from pathlib import Path

import holidays

YEARS = range(1970, 2051)
# Where much of the calendar is set by the state, province or canton.
WITH_REGIONS = {"AU", "CA", "CH", "DE", "ES", "GB", "US"}

lines = []
for country, regions in sorted(holidays.list_supported_countries(include_aliases=False).items()):
    for region in [None, *(regions if country in WITH_REGIONS else [])]:
        if region and len(region) > 3:
            continue
        calendar = holidays.country_holidays(country, subdiv=region, years=YEARS, language="en_US")
        days = defaultdict(set)
        for day in sorted(calendar):
            for name in calendar.get_list(day):
                # A holiday needs one name in all years.
                name = re.sub(r" \((estimated|substituted from .*)\)|, estimated", "", name)
                days[name].add((day - date(1970, 1, 1)).days)
        for name, numbers in sorted(days.items()):
            numbers = sorted(numbers)
            gaps = [later - earlier for earlier, later in zip([0, *numbers], numbers)]
            lines.append(f"{country}{f'-{region}' if region else ''}\t{name}\t{' '.join(map(str, gaps))}\n")
Path(__file__).with_name("holidays.tsv.gz").write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
