"""All that knows the insides of Numba or LLVM: compiling, the kernel cache, and threads."""
