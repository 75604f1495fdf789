#pragma once

/* Gives up every capability, for good. It acts on one thread, so call it before there are more. */
int privileges_drop(void);
