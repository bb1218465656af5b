"""The controller manager: one module for each controller. They read the store afresh, so need no expectations."""
