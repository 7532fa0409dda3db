"""A module or small package per method, and the driver that runs any of them by domain."""
