"""One small adapter for each kind of shape. Each turns a `Request` into a `Drawing`."""
