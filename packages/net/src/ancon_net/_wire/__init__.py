"""The bytes of the protocol. Every decoder raises `ProtocolError`, and nothing else, for bad input."""
