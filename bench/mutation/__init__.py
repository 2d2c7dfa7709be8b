"""The mutation benchmark: how many mechanically planted faults layoutfuzz finds."""
