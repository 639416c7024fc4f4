"""What a learned value reads of each sheet between two turns.

No fact names a face, so the value is the same however the faces are permuted.
"""

from . import v0, v1

FACTS = (v0.FACTS, v1.FACTS)
