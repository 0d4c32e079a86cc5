"""QUIC over a UDP socket, pumped from the frame."""
