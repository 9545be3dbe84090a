"""The built-in reading of what people say. It needs no key, download or Django."""
