"""What sets the guest's kernel apart."""

import platform

IS_REALTIME = "PREEMPT_RT" in platform.version()
