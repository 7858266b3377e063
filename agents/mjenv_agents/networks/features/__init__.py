"""The named features that the shared network reads.

Stored weights rely on the order and meaning of the set that they were trained on, so a set never
changes. A better feature goes into a new set.
"""
