"""Tells a process that was forked after JAX had started, and so lacks JAX's threads."""

import os

_PROCESS = os.getpid()  # `mjenv.env.env` imports this, and pgx, which starts JAX.


def refuse_fork() -> None:
    if os.getpid() != _PROCESS:
        raise RuntimeError(
            "this process was forked after JAX had started, and would hang: step many tables with"
            ' mjenv.to_gymnasium_vector, which is far faster, or give the workers context="spawn"'
        )
