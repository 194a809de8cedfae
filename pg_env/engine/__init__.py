"""The rules, as Numba kernels over one record a game (`s`) and one record of constants (`r`)."""
