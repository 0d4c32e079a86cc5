"""The hot loops, which Numba compiles. They allocate nothing: every array is passed in.

Numba fails to type the result of a call that is bound with `:=` in a loop, so they do without it.
"""
