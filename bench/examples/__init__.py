"""Catalogs of example calls, with which to measure layoutfuzz.check()."""
